// The kernel moves no block of an active swap file, and no block group that holds one.
#pragma once

#include "btrfs/mount/live_files.h"

namespace backlog::btrfs {

// Those on the mount's volume, without generations. One that no path in this mount namespace leads
// to is missed, and shows only when the kernel refuses to move it.
[[nodiscard]] std::vector<FileId> active_swap_files(const Mount& mount);

}  // namespace backlog::btrfs
