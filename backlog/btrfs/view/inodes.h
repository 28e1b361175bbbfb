// Goes through the inodes of many subvolumes at once, and reads each distinct tree block once.
#pragma once

#include "base/span_sets.h"
#include "btrfs/view/families.h"
#include "btrfs/view/leaves.h"

namespace backlog::btrfs {

template <typename Item>
struct Held {
    Item item;
    SetId holders = empty_set;
};

// One write of a file that lies in its leaf. It counts once, however many leaves it is copied to.
struct SmallFile : InlineExtent {
    uint64_t block = 0;  // One of those leaves.
    uint32_t writer = 0;
};

// All that the holders have under one inode number. Equal items are joined, and their holders too.
struct InodeItems {
    uint64_t number = 0;
    std::span<const Held<Inode>>
        versions;  // One for each generation. None in a catalog of format 1.
    std::span<const Held<Name>> names;
    std::span<const Held<FileExtent>> extents;
    std::span<const Held<SmallFile>> small_files;
};

// Visits in order of number. The items are valid during the call.
void sweep_inodes(const Volume& volume, const Families& families, SpanSets& sets,
                  const InodeSweep& sweep, const std::function<void(const InodeItems&)>& visit);

}  // namespace backlog::btrfs
