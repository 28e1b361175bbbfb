// Copies trees from the disk into the catalog, reading each distinct block once and no block that
// the catalog has. It goes level by level, so that each level is read in address order.
//
// A tree is whole once the catalog has all of it. Only whole trees may be indexed.
#pragma once

#include "btrfs/catalog/draft.h"
#include "btrfs/disk/disk.h"
#include "btrfs/support/reporter.h"

#include <tsl/robin_map.h>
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
    struct Mark {
        uint32_t pass = 0;  // The last to want the block.
        bool whole = false;
        bool summarised = false;
    };

    void want(const Subtree& block);
    void skip_known(std::vector<Subtree>& blocks);
    void read_level(uint8_t level);
    void mark_whole();

    const Disk& disk_;
    Draft& catalog_;
    const Reporter& reporter_;
    tsl::robin_map<Pointer, Mark, HashPointer> marks_;
    Suspects suspects_;
    uint64_t blocks_read_ = 0;
    uint64_t oldest_new_generation_ = UINT64_MAX;
    std::vector<Subtree> newest_skipped_;

    // Of the current pass.
    uint32_t pass_ = 0;
    std::array<std::vector<Subtree>, tree_levels> wanted_;
    tsl::robin_set<Pointer, HashPointer> broken_;
};

}  // namespace backlog::btrfs
