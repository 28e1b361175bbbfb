// Looks up what is allocated in the extent tree, for addresses that no subvolume owns.
#pragma once

#include "btrfs/disk/tree_reader.h"

namespace backlog::btrfs {

struct Allocation {
    uint64_t start = 0;
    uint64_t length = 0;
    uint64_t generation = 0;
    bool is_tree_block = false;
    // What btrfs itself keeps there, such as "checksum tree". Null if it is or was a subvolume's.
    const char* internal = nullptr;
    // No extent, but a stretch whose part of the extent tree is lost. See OnLoss::go_past.
    bool is_lost = false;
};

// "root tree" and so on. Null for a subvolume.
[[nodiscard]] const char* tree_name(uint64_t id);

class ExtentTree {
public:
    explicit ExtentTree(Disk& disk) : disk_(disk) {}

    // The extents that overlap [first, end), in order, as of the disk's commit or a later one.
    [[nodiscard]] std::vector<Allocation> overlapping(uint64_t first, uint64_t end);

private:
    // Null if the tree's root is lost, or the way to it.
    TreeReader* reader();

    Disk& disk_;
    std::optional<TreeReader> reader_;
    std::optional<uint64_t> generation_;  // Of the commit that `reader_` is for.
};

}  // namespace backlog::btrfs
