// The kernel's tables of mounts and of swap areas.
#pragma once

#include "btrfs/mount/mount.h"

#include <set>

namespace backlog::btrfs {

struct MountEntry {
    int id = 0;
    dev_t volume = 0;  // The same for all mounts of one volume, whatever they were mounted by.
    uint64_t subvolume = 0;  // A bind mount of a directory counts for its subvolume.
    std::string source;
    std::string target;
};

// Those that a process sees, or none if /proc does not say.
std::vector<MountEntry> list_btrfs_mounts(const std::string& process = "self");

std::vector<std::string> list_swap_files();

struct MountTable {
    // Throws if /proc does not list the mount: an empty answer would not be a safe one.
    explicit MountTable(const Mount& mount);

    // In this mount namespace, and in that of any process that can be seen.
    [[nodiscard]] std::set<uint64_t> mounted_subvolumes() const;

    MountEntry own;
    std::vector<MountEntry> all;  // Of the volume, in this mount namespace.
};

}  // namespace backlog::btrfs
