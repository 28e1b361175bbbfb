// Finds what differs between two trees in the catalog, never entering a subtree that they share.
//
// A diff may list one thing as both lost and gained. That costs a little time, and cancels out.
#pragma once

#include "btrfs/catalog/catalog.h"

#include <atomic>
#include <functional>
#include <future>

namespace backlog::btrfs {

// The blocks that only one of the trees has, by level, in key order.
struct BlockDiff {
    using Side = std::array<std::vector<Child>, tree_levels>;
    Side lost;
    Side gained;
};

[[nodiscard]] size_t count_blocks(const BlockDiff::Side& side);

// Reads only nodes. Without `from`, all of `to` is gained. Throws if the keys are out of order.
[[nodiscard]] BlockDiff diff_blocks(Catalog& catalog, const std::optional<Subtree>& from,
                                    const Subtree& to);

struct LeafChanges {
    std::function<void(const FileExtent&)> lost;
    std::function<void(const FileExtent&)> gained;
    std::function<void(uint64_t inode)> renamed;  // Optional. May repeat an inode.
};

// Compares the items of the leaves that differ, for many diffs at once.
//
// Diff after diff would jump about the catalog, and unpack one of its blocks for every leaf. So the
// leaves of them all are compared in the catalog's order, on other threads, and what changed is
// kept. Whatever does not fit in the budget is compared when it is reported.
class LeafDiffs {
public:
    LeafDiffs(Catalog& catalog, std::vector<BlockDiff> diffs, size_t budget_bytes = 4 << 20);
    ~LeafDiffs();

    [[nodiscard]] const BlockDiff& blocks(size_t number) const { return diffs_[number]; }
    void report(size_t number, const LeafChanges& changes);

private:
    void prepare(std::vector<std::unique_ptr<Catalog>> catalogs);

    Catalog& catalog_;
    size_t budget_bytes_;
    std::vector<BlockDiff> diffs_;
    std::vector<std::vector<std::optional<Bytes>>> records_;  // By diff and group of leaves.
    std::vector<std::string> recorded_;                       // Their bytes.
    std::atomic<size_t> prepared_bytes_ = 0;
    std::future<void> prepared_;  // Last, so that it ends before what it uses.
};

}  // namespace backlog::btrfs
