// Which subvolumes of a volume are mounted, in this process's mount namespace.
#pragma once

#include "btrfs/mount/mount.h"

#include <set>

namespace backlog::btrfs {

struct MountTable {
    std::string mount_point;           // Of the mount that was asked about.
    std::set<uint64_t> subvolume_ids;  // A bind mount of a directory counts for its subvolume.
};

// Throws if /proc does not list the mount: an empty answer would not be a safe one.
MountTable read_mount_table(const Mount& mount);

}  // namespace backlog::btrfs
