// Decides which snapshots are spared. In doubt, a snapshot is.
#pragma once

#include "btrfs/view/families.h"
#include "btrfs/view/locate.h"

#include <backlog/btrfs_space.h>

namespace backlog::btrfs {

// By holder, the BACKLOG_BTRFS_SPARED flags that follow from the volume and its mounts.
std::vector<uint32_t> reasons_to_spare(const Volume& volume, const Families& families);

// Adds those that follow from the user's rules. `source` limits the snapshots, as `rules.of` does.
void apply_rules(Volume& volume, const Families& families, const backlog_btrfs_rules& rules,
                 const std::optional<Location>& source, std::vector<uint32_t>& reasons);

}  // namespace backlog::btrfs
