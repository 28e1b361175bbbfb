// libmount reads the tables. No mount is opened, so a dead one cannot hold anything up.
#include "btrfs/mount/mount_table.h"

#include "base/late_library.h"

#include <libmount/libmount.h>
#include <sys/stat.h>

#define LIBMOUNT(function) BACKLOG_LATE("libmount.so.1", function)

namespace backlog::btrfs {
namespace {

template <typename Visit>
void read_table(int (*parse)(libmnt_table*, const char*), const std::string& path, Visit visit) {
    const std::unique_ptr<libmnt_table, decltype(&mnt_unref_table)> table(
        LIBMOUNT(mnt_new_table)(), LIBMOUNT(mnt_unref_table));
    const std::unique_ptr<libmnt_iter, decltype(&mnt_free_iter)> at(
        LIBMOUNT(mnt_new_iter)(MNT_ITER_FORWARD), LIBMOUNT(mnt_free_iter));
    if (!table || !at) {
        throw std::bad_alloc();
    }
    if (parse(table.get(), path.c_str()) == 0) {
        for (libmnt_fs* entry = nullptr;
             LIBMOUNT(mnt_table_next_fs)(table.get(), at.get(), &entry) == 0;) {
            visit(entry);
        }
    }
}

std::string or_empty(const char* text) {
    return text != nullptr ? text : "";
}

}  // namespace

std::vector<MountEntry> list_btrfs_mounts(const std::string& process) {
    std::vector<MountEntry> mounts;
    read_table(
        LIBMOUNT(mnt_table_parse_file), "/proc/" + process + "/mountinfo", [&](libmnt_fs* entry) {
            char* subvolume = nullptr;
            if (LIBMOUNT(mnt_fs_match_fstype)(entry, "btrfs") != 0) {
                LIBMOUNT(mnt_fs_get_option)(entry, "subvolid", &subvolume, nullptr);
                mounts.push_back({LIBMOUNT(mnt_fs_get_id)(entry), LIBMOUNT(mnt_fs_get_devno)(entry),
                                  subvolume != nullptr ? std::strtoull(subvolume, nullptr, 10) : 0,
                                  or_empty(LIBMOUNT(mnt_fs_get_source)(entry)),
                                  or_empty(LIBMOUNT(mnt_fs_get_target)(entry))});
            }
        });
    return mounts;
}

std::vector<std::string> list_swap_files() {
    std::vector<std::string> paths;
    read_table(LIBMOUNT(mnt_table_parse_swaps), "/proc/swaps", [&](libmnt_fs* entry) {
        if (or_empty(LIBMOUNT(mnt_fs_get_swaptype)(entry)) == "file") {
            paths.push_back(or_empty(LIBMOUNT(mnt_fs_get_source)(entry)));
        }
    });
    return paths;
}

MountTable::MountTable(const Mount& mount) : all(list_btrfs_mounts()) {
    const auto found = std::ranges::find(all, mount.id(), &MountEntry::id);
    if (found == all.end()) {
        throw Error(
            BACKLOG_NOT_FOUND,
            "cannot tell which subvolumes are mounted: /proc/self/mountinfo does not list " +
                mount.path() + "; mount /proc, or run this outside the chroot");
    }
    own = *found;
    std::erase_if(all, [&](const MountEntry& entry) { return entry.volume != own.volume; });
}

std::set<uint64_t> MountTable::mounted_subvolumes() const {
    std::set<uint64_t> ids;
    for (const MountEntry& entry : all) {
        ids.insert(entry.subvolume);
    }
    // A process is shown the mounts of its namespace that lie under its root.
    std::set<std::tuple<ino_t, dev_t, ino_t>> seen;
    for (const std::string& process : list_directory("/proc")) {
        if (std::isdigit(process[0] & 0xff) == 0) {
            continue;
        }
        struct stat space {};
        struct stat root {};
        if (::stat(("/proc/" + process + "/ns/mnt").c_str(), &space) == 0 &&
            ::stat(("/proc/" + process + "/root").c_str(), &root) == 0 &&
            !seen.emplace(space.st_ino, root.st_dev, root.st_ino).second) {
            continue;
        }
        for (const MountEntry& entry : list_btrfs_mounts(process)) {
            if (entry.volume == own.volume) {
                ids.insert(entry.subvolume);
            }
        }
    }
    return ids;
}

}  // namespace backlog::btrfs
