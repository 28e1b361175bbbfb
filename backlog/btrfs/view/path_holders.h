// Who holds the extents at each node of a tree of paths. A question costs one pass over a compact
// list, so that a browser can ask at each key.
#pragma once

#include "base/span_sets.h"
#include "btrfs/view/path_tree.h"

#include <deque>

namespace backlog::btrfs {

class PathHolders {
public:
    struct Answer {
        std::vector<backlog_bin> bins;  // They borrow from `sets`, and have no raw sizes.
        Spans holders;                  // Of any bin.
        // The files outside that have any of it, and the one that has most.
        size_t other_count = 0;
        PathTree::Id other = PathTree::top;
        uint64_t other_shared = 0;
    };

    // Notes an extent that lies at each of `files`, which are distinct.
    void add(std::span<const PathTree::Id> files, SetId holders, uint64_t length, bool permanent);

    // Call it between the last add() and the first question.
    void finish(const PathTree& tree);

    [[nodiscard]] Answer of(PathTree::Id node) const;

    // The holders of each of many nodes, in one pass.
    [[nodiscard]] std::vector<Spans> of_each(std::span<const PathTree::Id> nodes) const;

    SpanSets sets;

private:
    struct Use {
        uint32_t place;  // A node, and after finish() its number in a walk of the tree.
        uint32_t bin;    // Twice the set, plus 1 if it is permanent.
        uint64_t length;
    };

    std::deque<Use> alone_;             // Extents with one path.
    std::deque<Use> shared_;            // The others. Only the first use of each has a length.
    std::vector<uint32_t> places_;      // By node.
    std::vector<uint32_t> place_ends_;  // By node: past the places of all that lies under it.
    std::vector<PathTree::Id> nodes_;   // By place.
    size_t bin_count_ = 0;
};

}  // namespace backlog::btrfs
