// Searches one tree on the disk. It keeps the last block of each level, so searches that move
// forward read each block once. Every function may throw Unreadable.
#pragma once

#include "btrfs/disk/disk.h"

namespace backlog::btrfs {

// The keys that a node's child may have, if the node's own end at `node_last`.
[[nodiscard]] KeyRange keys_below(const TreeBlock& node, uint32_t slot, const Key& node_last);

class TreeReader {
public:
    // The item is valid during the call, which must not search with the same reader.
    using Visit = std::function<void(const Key& key, Bytes item)>;

    // Hears, in order among the items, of the keys below a block that the disk has written off.
    using Gap = std::function<void(const KeyRange& keys)>;

    TreeReader(const Disk& disk, const Subtree& root) : disk_(disk), root_(root) {}

    // Visits the items with keys from `first` to `last`, both included, in order.
    void scan(const Key& first, const Key& last, const Visit& visit, const Gap& gap = {});

    // The greatest key that is not above `key`. Of a lost block, only the first is known.
    [[nodiscard]] std::optional<Key> floor(const Key& key);

    // The leaf that holds the item being visited.
    [[nodiscard]] TreeBlock leaf() const;

private:
    [[nodiscard]] TreeBlock fetch(const Subtree& block);
    [[nodiscard]] std::optional<TreeBlock> fetch_child(const TreeBlock& node, uint32_t slot,
                                                       const KeyRange& keys);
    void scan_below(const TreeBlock& block, const Key& block_last, const KeyRange& wanted,
                    const Visit& visit, const Gap& gap);

    const Disk& disk_;
    Subtree root_;
    std::array<std::optional<ReadBuffer>, tree_levels> path_;
};

}  // namespace backlog::btrfs
