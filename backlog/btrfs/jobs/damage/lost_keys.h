// Says which keys of which trees went with the tree blocks that have no good copy.
#pragma once

#include "btrfs/view/volume.h"

#include <backlog/btrfs_damage.h>

#include <set>

namespace backlog::btrfs {

// The addresses of tree blocks that are beyond repair, though they may have been read.
struct Doomed {
    std::set<uint64_t> of_subvolumes;
    std::set<uint64_t> of_checksums;
};

using LossVisitor = std::function<void(const backlog_btrfs_loss&)>;

// Visits the blocks that the volume's disk has gone past, and the subvolumes' blocks at the
// `doomed` addresses. A block below one of these is not visited.
void find_lost_keys(Volume& volume, const Doomed& doomed, const LossVisitor& visit);

}  // namespace backlog::btrfs
