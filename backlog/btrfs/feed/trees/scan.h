// Copies trees from the disk into the catalog, reading each distinct block once and no block that
// the catalog has. It goes level by level, so that each level is read in address order.
//
// A tree is whole once the catalog has all of it. Only whole trees may be indexed.
#pragma once

#include "base/huge_allocator.h"
#include "base/reporter.h"
#include "btrfs/catalog/draft.h"
#include "btrfs/disk/disk.h"

#include <tsl/robin_set.h>

namespace backlog::btrfs {

class Scan {
public:
    Scan(const Disk& disk, Draft& catalog, const Reporter& reporter)
        : disk_(disk), catalog_(catalog), reporter_(reporter) {}

    // Reads what it can of the trees, and returns whether all are whole. Throws if a block is
    // corrupt, so each pass must take its trees from a superblock read after the pass before.
    bool pass(std::span<const Subtree> trees);

    [[nodiscard]] bool is_whole(const Pointer& tree) const;

    [[nodiscard]] uint64_t blocks_read() const { return blocks_read_; }
    // The lowest generation among the blocks that the catalog lacked.
    [[nodiscard]] uint64_t oldest_new_generation() const { return oldest_new_generation_; }
    // The newest few blocks that were taken on the catalog's word.
    [[nodiscard]] std::span<const Subtree> newest_skipped() const { return newest_skipped_; }

private:
    using PointerSet =
        tsl::robin_set<Pointer, HashPointer, std::equal_to<>, HugeAllocator<Pointer>>;
    class ChildFilter;
    struct Worker;

    void want(const Subtree& block);
    void skip_known(std::vector<Subtree>& blocks);
    void read_level(uint8_t level);
    void take_over(Worker& worker);
    void mark_whole();

    const Disk& disk_;
    Draft& catalog_;
    const Reporter& reporter_;
    PointerSet met_;         // By any pass. Between passes, each is whole or unfinished.
    PointerSet unfinished_;  // Broken in the last pass that wanted it.
    PointerSet summarised_;  // Nodes that the catalog got in a pass that left them unfinished.
    Suspects suspects_;
    uint64_t blocks_read_ = 0;
    uint64_t oldest_new_generation_ = UINT64_MAX;
    std::vector<Subtree> newest_skipped_;

    // Of the current pass.
    std::array<std::vector<Subtree>, tree_levels> wanted_;
    PointerSet broken_;
};

}  // namespace backlog::btrfs
