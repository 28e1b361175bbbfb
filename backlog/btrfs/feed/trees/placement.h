// Gives each subvolume a holder in the index, by feeding it the diff from a relative's holder.
//
// Afterwards every holder is exactly one subvolume. A line's head is the subvolume that was placed
// on it last, read-only or not. It turns into a snapshot when the line moves on, so a subvolume's
// snapshots are successive versions of one line, and whatever branches off is a clone.
#pragma once

#include "base/reporter.h"
#include "btrfs/catalog/draft.h"
#include "btrfs/catalog/state.h"

namespace backlog::btrfs {

struct Tally {
    uint64_t subvolumes_indexed = 0;
    uint64_t subvolumes_dropped = 0;
    uint64_t references_added = 0;
    uint64_t references_removed = 0;
};

// Whether the index may go on using the holder of `indexed` for `root`.
[[nodiscard]] bool is_same_tree(const IndexedSubvolume* indexed, const SubvolumeRoot& root);

// Moves `index` and `inventory`, which agree, to `roots`: whole trees, by id. Does not commit. For
// Feed::kernel they start empty, each subvolume gets the line of its id, and tree blocks are left
// out.
Tally place_subvolumes(backlog_index* index, Draft& catalog, Inventory& inventory,
                       std::span<const SubvolumeRoot> roots, Feed feed, const Reporter& reporter);

}  // namespace backlog::btrfs
