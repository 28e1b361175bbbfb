// The volume's devices as the chunk tree lists them, and how far each can be relied on.
#pragma once

#include "btrfs/view/volume.h"

#include <backlog/btrfs_damage.h>

namespace backlog::btrfs {

// In order of id. The paths borrow from the volume's disk, until that reloads its superblock.
[[nodiscard]] std::vector<backlog_btrfs_device> describe_devices(Volume& volume);

}  // namespace backlog::btrfs
