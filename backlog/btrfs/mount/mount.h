// What the kernel knows of a mounted btrfs. Only a commit has any effect on the volume.
#pragma once

#include "btrfs/disk/device.h"

#include <optional>

namespace backlog::btrfs {

class Mount {
public:
    struct DeviceInfo {
        uint64_t id = 0;
        Uuid uuid{};
        std::string path;  // As the kernel last heard it, which may not be where it is now.
        uint64_t total_bytes = 0;
        uint64_t allocated_bytes = 0;
    };

    // The block groups of one type and profile, or with BTRFS_SPACE_INFO_GLOBAL_RSV the reserve.
    struct SpaceInfo {
        uint64_t flags = 0;
        uint64_t total_bytes = 0;
        uint64_t used_bytes = 0;
    };

    // The btrfs that holds `path`, if one does.
    static std::optional<Mount> containing(const std::string& path);
    // A mount of the btrfs that the block device `path` belongs to, if there is one.
    static std::optional<Mount> of_device(const std::string& path);

    // As containing(), but only if that is a mount of the same volume as this one.
    [[nodiscard]] std::optional<Mount> own_at(const std::string& path) const;

    // A directory in the mount, and a descriptor of it for ioctls.
    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] int descriptor() const { return directory_.get(); }

    // The id that /proc/self/mountinfo has for the mount, and whether path() is the top of that.
    [[nodiscard]] int id() const;
    [[nodiscard]] bool is_mount_point() const;

    // Unique among mounted volumes. A second copy of a volume gets one that is not on its disk.
    [[nodiscard]] const Uuid& kernel_uuid() const { return uuid_; }
    [[nodiscard]] std::string sysfs_path() const;

    [[nodiscard]] std::vector<DeviceInfo> devices() const;
    // Those of them that are in /dev. Throws if none is.
    [[nodiscard]] std::vector<Device> open_devices() const;

    [[nodiscard]] std::vector<SpaceInfo> spaces() const;
    // What df calls available.
    [[nodiscard]] uint64_t available_bytes() const;
    [[nodiscard]] bool is_read_only() const;
    // The size of one sector's checksum.
    [[nodiscard]] uint32_t checksum_bytes() const;

    // The subvolume that holds the directory.
    [[nodiscard]] uint64_t subvolume_id() const;

    // The default subvolume now, which the last commit may not know yet. Only root is told.
    [[nodiscard]] std::optional<uint64_t> default_subvolume_id() const;

    [[nodiscard]] bool has_simple_quotas() const;

    // Whether a device is missing, or btrfs has counted an error on one.
    [[nodiscard]] bool has_device_errors() const;

    // Why nothing should be written to the volume ("is nearly full"), or null.
    [[nodiscard]] const char* fragility() const;

    // Writes out dirty data, and commits the running transaction. A volume that btrfs has made
    // read-only after a failure has lost that transaction, which only commit() takes for an error.
    void commit() const;
    void commit_unless_read_only() const;

private:
    Mount(std::string path, Descriptor directory);

    std::string path_;
    Descriptor directory_;
    Uuid uuid_{};
};

}  // namespace backlog::btrfs
