// Measures the space at each path, in all its versions.
#pragma once

#include "btrfs/view/locate.h"
#include "btrfs/view/path_tree.h"

namespace backlog::btrfs {

// A snapshot's files stand under the leader of its branch, by their latest names. What several
// branches have at one path stands under the oldest of them. With a `focus`, all that lies at or
// under it stands there, even if it is a snapshot of something else, or was inherited.
std::unique_ptr<PathTree> measure_paths(const Volume& volume, const std::optional<Location>& focus);

}  // namespace backlog::btrfs
