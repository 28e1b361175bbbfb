// Searches one tree on the disk. It keeps the last block of each level, so searches that move
// forward read each block once. Every function may throw Unreadable.
#pragma once

#include "btrfs/disk/disk.h"

namespace backlog::btrfs {

class TreeReader {
public:
    // The item is valid during the call, which must not search with the same reader.
    using Visit = std::function<void(const Key& key, Bytes item)>;

    TreeReader(const Disk& disk, const Subtree& root) : disk_(disk), root_(root) {}

    // Visits the items with keys from `first` to `last`, both included, in order.
    void scan(const Key& first, const Key& last, const Visit& visit);

    // The greatest key that is not above `key`.
    [[nodiscard]] std::optional<Key> floor(const Key& key);

    // The leaf that holds the item being visited.
    [[nodiscard]] TreeBlock leaf() const;

private:
    [[nodiscard]] TreeBlock fetch(const Subtree& block);
    void scan_below(const TreeBlock& block, const Key& first, const Key& last, const Visit& visit);

    const Disk& disk_;
    Subtree root_;
    std::array<std::optional<ReadBuffer>, tree_levels> path_;
};

}  // namespace backlog::btrfs
