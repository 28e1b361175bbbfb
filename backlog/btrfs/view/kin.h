// Finds the subvolumes that descend from one original, whatever has been deleted between them.
#pragma once

#include "base/partition.h"
#include "btrfs/view/volume.h"

namespace backlog::btrfs {

// Only among kin can an inode number and its generation mean one file.
Partition find_kin(const Volume& volume);

}  // namespace backlog::btrfs
