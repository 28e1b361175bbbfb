// Finds a volume inside a whole disk or its image, and says what is there if none is.
#pragma once

#include "btrfs/disk/format.h"

namespace backlog::btrfs {

// The part of a device or file that holds one device of a volume.
struct Window {
    // "FILE@OFFSET" is the part of FILE from that byte, unless a file has that very name.
    static Window named(const std::string& name);

    std::string file;
    uint64_t offset = 0;
    uint64_t length_max = UINT64_MAX;
};

struct Contents {
    // Asks libblkid about a window that does not begin with a good superblock.
    explicit Contents(const Window& window);

    // The window itself, if it is a partition or nothing else claims it, or else its only btrfs
    // partition. Otherwise throws, naming what is there.
    [[nodiscard]] Window choose() const;

    [[nodiscard]] bool has_btrfs_partition() const {
        return std::ranges::count(partitions, "btrfs", &Partition::type) > 0;
    }

    struct Partition {
        int number = 0;
        Window window;
        std::string type;  // As blkid names it. "btrfs" if any of its superblocks is there.
    };

    Window whole;
    std::string type;
    std::vector<Partition> partitions;
};

}  // namespace backlog::btrfs
