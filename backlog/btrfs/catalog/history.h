// Tells which subvolumes agree on an inode's names, without searching their trees.
//
// Each tree is indexed as a diff from another, or from nothing. A diff that changes names is a
// step, whose parent is the step of the tree that it started from, and the catalog lists the
// inodes that it renamed, created or deleted. Two trees agree on an inode if they descend from the
// same first step, and from the same ones among the steps that list it. Parents have lower numbers
// than their children.
#pragma once

#include "base/spans.h"
#include "btrfs/catalog/draft.h"

namespace backlog::btrfs {

class NameHistory {
public:
    NameHistory(Catalog& catalog, std::span<const uint32_t> step_parents,
                std::span<const uint32_t> holder_steps);

    // Holders, `holder` among them, in which the inode has the names that it has in `holder`.
    [[nodiscard]] Spans agreeing(uint64_t inode, uint32_t holder);

private:
    Catalog& catalog_;
    std::vector<Spans> descendants_;    // By step: the holders at or after it.
    std::vector<uint32_t> first_step_;  // By holder.
    std::vector<uint32_t> steps_;       // Scratch.
};

// Folds each step that no holder is at, and where history does not fork, into the next. Rewrites
// both lists, and returns where each old step's renames belong now, or no_step if nowhere.
[[nodiscard]] std::vector<uint32_t> shorten_history(std::vector<uint32_t>& step_parents,
                                                    std::span<uint32_t> holder_steps);

}  // namespace backlog::btrfs
