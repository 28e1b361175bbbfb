// Asks the kernel about a mounted btrfs, through ioctls and sysfs.
#include "btrfs/mount/mount.h"

#include "btrfs/disk/format.h"
#include "btrfs/mount/live_files.h"
#include "btrfs/mount/mount_table.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

namespace backlog::btrfs {
namespace {

constexpr const char* sysfs_volumes = "/sys/fs/btrfs/";
constexpr uint64_t seed_id_gap_max = 16;

// Nearly full: under a twentieth is free, within these bounds.
constexpr uint64_t spare_bytes_min = 256ULL << 20;
constexpr uint64_t spare_bytes_max = 10ULL << 30;

btrfs_ioctl_fs_info_args volume_info(int descriptor, const std::string& path) {
    btrfs_ioctl_fs_info_args info{.flags = BTRFS_FS_INFO_FLAG_CSUM_INFO};
    if (::ioctl(descriptor, BTRFS_IOC_FS_INFO, &info) != 0) {
        fail_system("identify the volume of", path);
    }
    return info;
}

struct statvfs measure(const Mount& mount) {
    struct statvfs space {};
    if (::fstatvfs(mount.descriptor(), &space) != 0) {
        fail_system("measure", mount.path());
    }
    return space;
}

std::vector<std::string> nodes_of_volume(const std::string& sysfs_name) {
    std::vector<std::string> nodes = list_directory(sysfs_volumes + sysfs_name + "/devices");
    for (std::string& node : nodes) {
        std::ranges::replace(node, '!', '/');
        node.insert(0, "/dev/");
    }
    return nodes;
}

bool is_among(const std::string& device, const std::vector<std::string>& nodes) {
    const auto number = [](const std::string& path) -> dev_t {
        struct stat status {};
        return ::stat(path.c_str(), &status) == 0 && S_ISBLK(status.st_mode) ? status.st_rdev : 0;
    };
    const dev_t wanted = number(device);
    return wanted != 0 && std::ranges::find(nodes, wanted, number) != nodes.end();
}

// A seed device belongs to every volume that sprouted from it, but stands for none of them.
bool is_seed_of(const Mount& mount, const std::string& device) {
    const Descriptor file = try_open_path(device, O_RDONLY);
    std::array<char, sizeof(RawSuperblock)> bytes{};
    if (!file || read_at(file, superblock_offsets[0], bytes.data(), bytes.size()) != 0) {
        return false;
    }
    const auto raw = load<RawSuperblock>({bytes.data(), bytes.size()});
    return (le64toh(raw.flags) & BTRFS_SUPER_FLAG_SEEDING) != 0 &&
           to_uuid(raw.fsid) != mount.kernel_uuid();
}

}  // namespace

Mount::Mount(std::string path, Descriptor directory)
    : path_(std::move(path)),
      directory_(std::move(directory)),
      uuid_(to_uuid(volume_info(directory_.get(), path_).fsid)) {}

std::optional<Mount> Mount::containing(const std::string& path) {
    struct statfs system {};
    struct stat status {};
    if (::statfs(path.c_str(), &system) != 0 || ::stat(path.c_str(), &status) != 0) {
        fail_open(path);
    }
    if (static_cast<uint32_t>(system.f_type) != BTRFS_SUPER_MAGIC) {
        return std::nullopt;
    }
    // Opening a pipe or a device node has effects, and it would not take btrfs's ioctls.
    const bool plain = S_ISDIR(status.st_mode) || S_ISREG(status.st_mode);
    const std::string opened = plain ? path : parent_path(real_path(path));
    return Mount(opened, open_path(opened, O_RDONLY | O_NONBLOCK | O_NOCTTY));
}

std::optional<Mount> Mount::own_at(const std::string& path) const {
    std::optional<Mount> there = containing(path);
    return there && there->uuid_ == uuid_ ? std::move(there) : std::nullopt;
}

std::optional<Mount> Mount::of_device(const std::string& path) {
    for (const std::string& volume : list_directory(sysfs_volumes)) {
        const std::vector<std::string> nodes = nodes_of_volume(volume);
        if (!is_among(path, nodes)) {
            continue;
        }
        for (const MountEntry& entry : list_btrfs_mounts()) {
            if (!is_among(entry.source, nodes) || !path_exists(entry.target)) {
                continue;
            }
            // Another mount may cover this one.
            std::optional<Mount> mount = containing(entry.target);
            if (mount && uuid_text(mount->kernel_uuid()) == volume && !is_seed_of(*mount, path)) {
                return mount;
            }
        }
    }
    return std::nullopt;
}

int Mount::id() const {
    int own = -1;
    static_cast<void>(file_id_at(descriptor(), "", own));
    return own;
}

bool Mount::is_mount_point() const {
    const std::string own = real_path(path_);
    int outer = -1;
    return own == "/" || !file_id_at(AT_FDCWD, parent_path(own).c_str(), outer) || outer != id();
}

std::vector<Mount::DeviceInfo> Mount::devices() const {
    std::vector<DeviceInfo> found;
    // Id 0 is the target of a running replace, which holds only part of the data.
    // The kernel's highest id leaves out seed devices, which may be above it after a replace.
    uint64_t id_max = volume_info(descriptor(), path_).max_id;
    for (uint64_t id = 1; id <= id_max + seed_id_gap_max; ++id) {
        btrfs_ioctl_dev_info_args info{.devid = id};
        if (::ioctl(descriptor(), BTRFS_IOC_DEV_INFO, &info) == 0) {
            const auto* name = reinterpret_cast<const char*>(info.path);
            id_max = std::max(id_max, id);
            found.push_back({id,
                             to_uuid(info.uuid),
                             {name, strnlen(name, sizeof info.path)},
                             info.total_bytes,
                             info.bytes_used});
        } else if (errno != ENODEV) {
            fail_system("list the devices of", path_);
        }
    }
    return found;
}

// The path that the kernel remembers may be gone, or be another disk by now, as in a container.
std::vector<Device> Mount::open_devices() const {
    std::vector<Device> found;
    std::exception_ptr first_failure;
    const auto adopt = [&](const std::string& node, const Uuid& uuid) {
        try {
            Device device(node);
            if (device.superblock().device_uuid == uuid) {
                found.push_back(std::move(device));
                return true;
            }
        } catch (const Error& error) {
            if (error.status() == BACKLOG_PERMISSION || error.status() == BACKLOG_UNSUPPORTED) {
                throw;
            }
            first_failure = first_failure ? first_failure : std::current_exception();
        }
        return false;
    };
    const std::vector<std::string> nodes = nodes_of_volume(uuid_text(uuid_));
    for (const DeviceInfo& info : devices()) {
        // A copy of a disk has the same UUIDs, so the kernel's present name for it goes first.
        const bool current = std::ranges::find(nodes, real_path(info.path)) != nodes.end();
        const auto matches = [&](const std::string& node) { return adopt(node, info.uuid); };
        if (!(current && matches(info.path)) && std::ranges::none_of(nodes, matches) && !current) {
            matches(info.path);
        }
    }
    if (found.empty()) {
        if (first_failure) {
            std::rethrow_exception(first_failure);
        }
        throw DiskError(BACKLOG_NOT_FOUND,
                        fmt::format("no device of the volume at {} is in /dev; run this where its "
                                    "devices can be opened",
                                    path_));
    }
    return found;
}

uint64_t Mount::subvolume_id() const {
    btrfs_ioctl_ino_lookup_args lookup{.treeid = 0, .objectid = top_directory};
    if (::ioctl(descriptor(), BTRFS_IOC_INO_LOOKUP, &lookup) != 0) {
        fail_system("find the subvolume of", path_);
    }
    return lookup.treeid;
}

std::optional<uint64_t> Mount::default_subvolume_id() const {
    // The root tree's directory has one entry, "default".
    btrfs_ioctl_search_args search{.key = {.tree_id = BTRFS_ROOT_TREE_OBJECTID,
                                           .min_objectid = BTRFS_ROOT_TREE_DIR_OBJECTID,
                                           .max_objectid = BTRFS_ROOT_TREE_DIR_OBJECTID,
                                           .max_offset = UINT64_MAX,
                                           .max_transid = UINT64_MAX,
                                           .min_type = BTRFS_DIR_ITEM_KEY,
                                           .max_type = BTRFS_DIR_ITEM_KEY,
                                           .nr_items = 1}};
    if (::ioctl(descriptor(), BTRFS_IOC_TREE_SEARCH, &search) != 0) {
        if (errno == EPERM) {
            return std::nullopt;
        }
        fail_system("find the default subvolume of", path_);
    }
    if (search.key.nr_items == 0) {
        return BTRFS_FS_TREE_OBJECTID;
    }
    const Bytes items(search.buf, sizeof search.buf);
    return le64toh(
        load<btrfs_dir_item>(items, sizeof(btrfs_ioctl_search_header)).location.objectid);
}

std::string Mount::sysfs_path() const {
    return sysfs_volumes + uuid_text(uuid_);
}

bool Mount::has_simple_quotas() const {
    return path_exists(sysfs_path() + "/features/simple_quota");
}

std::vector<Mount::SpaceInfo> Mount::spaces() const {
    constexpr size_t kinds_max = 64;  // Block group types times profiles.
    struct {
        uint64_t slots = kinds_max;
        uint64_t count = 0;
        std::array<SpaceInfo, kinds_max> spaces;
    } request;
    static_assert(sizeof(SpaceInfo) == sizeof(btrfs_ioctl_space_info));
    if (::ioctl(descriptor(), BTRFS_IOC_SPACE_INFO, &request) != 0) {
        fail_system("measure", path_);
    }
    return {request.spaces.begin(), request.spaces.begin() + request.count};
}

uint64_t Mount::available_bytes() const {
    const struct statvfs space = measure(*this);
    return uint64_t{space.f_bavail} * space.f_frsize;
}

bool Mount::is_read_only() const {
    return (measure(*this).f_flag & ST_RDONLY) != 0;
}

uint32_t Mount::checksum_bytes() const {
    const btrfs_ioctl_fs_info_args info = volume_info(descriptor(), path_);
    return (info.flags & BTRFS_FS_INFO_FLAG_CSUM_INFO) != 0 ? info.csum_size : BTRFS_CSUM_SIZE;
}

const char* Mount::fragility() const {
    if (is_read_only()) {
        return "is read-only";
    }
    const struct statvfs space = measure(*this);
    const uint64_t total_bytes = uint64_t{space.f_blocks} * space.f_frsize;
    if (available_bytes() < std::clamp(total_bytes / 20, spare_bytes_min, spare_bytes_max)) {
        return "is nearly full";
    }
    return has_device_errors() ? "has device errors" : nullptr;
}

bool Mount::has_device_errors() const {
    return std::ranges::any_of(devices(), [&](const DeviceInfo& device) {
        btrfs_ioctl_get_dev_stats errors{.devid = device.id, .nr_items = BTRFS_DEV_STAT_VALUES_MAX};
        // For a missing device, the kernel gives no path or "<missing disk>".
        return !device.path.starts_with('/') ||
               (::ioctl(descriptor(), BTRFS_IOC_GET_DEV_STATS, &errors) == 0 &&
                std::ranges::any_of(errors.values, [](uint64_t count) { return count > 0; }));
    });
}

void Mount::commit() const {
    if (::ioctl(descriptor(), BTRFS_IOC_SYNC, nullptr) != 0) {
        fail_system("commit the volume of", path_);
    }
}

void Mount::commit_unless_read_only() const {
    if (::ioctl(descriptor(), BTRFS_IOC_SYNC, nullptr) != 0 && errno != EROFS) {
        fail_system("commit the volume of", path_);
    }
}

}  // namespace backlog::btrfs
