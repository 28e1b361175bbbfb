// Searches one tree on the disk. A child's keys must lie between its own key and the next in its
// parent, so no block can be visited twice, however the pointers are crossed.
#include "btrfs/disk/tree_reader.h"

#include <fmt/core.h>
#include <cassert>

namespace backlog::btrfs {

KeyRange keys_below(const TreeBlock& node, uint32_t slot, const Key& node_last) {
    return {node.key(slot), slot + 1 < node.count() ? key_before(node.key(slot + 1)) : node_last};
}

TreeBlock TreeReader::fetch(const Subtree& block) {
    if (block.level >= tree_levels) {
        fail_invalid(fmt::format("tree block {} has too many levels", block.pointer.address));
    }
    std::optional<ReadBuffer>& kept = path_[block.level];
    if (!kept || TreeBlock(kept->view()).pointer() != block.pointer) {
        kept = disk_.read(block);
    }
    return TreeBlock(kept->view());
}

TreeBlock TreeReader::leaf() const {
    const std::optional<ReadBuffer>& kept = path_[0];
    assert(kept);
    return TreeBlock(kept->view());
}

// Nothing if the child is lost, and the disk goes past it.
std::optional<TreeBlock> TreeReader::fetch_child(const TreeBlock& node, uint32_t slot,
                                                 const KeyRange& keys) {
    try {
        return fetch(node.child(slot));
    } catch (const Unreadable& failure) {
        if (!disk_.writes_off(failure, le64toh(node.header().owner), keys)) {
            throw;
        }
        return std::nullopt;
    }
}

void TreeReader::scan(const Key& first, const Key& last, const Visit& visit, const Gap& gap) {
    scan_below(fetch(root_), last_key, {first, last}, visit, gap);
}

void TreeReader::scan_below(const TreeBlock& block, const Key& block_last, const KeyRange& wanted,
                            const Visit& visit, const Gap& gap) {
    const uint32_t end = block.upper_bound(wanted.last);
    for (uint32_t slot = std::max(block.upper_bound(wanted.first), 1U) - 1; slot < end; ++slot) {
        const Key key = block.key(slot);
        if (block.level() == 0) {
            if (key >= wanted.first) {
                visit(key, block.item(slot));
            }
            continue;
        }
        const KeyRange keys = keys_below(block, slot, block_last);
        const std::optional<TreeBlock> child = fetch_child(block, slot, keys);
        if (!child) {
            if (gap) {
                gap(keys);
            }
            continue;
        }
        if (child->count() == 0 || child->key(0) != key ||
            child->key(child->count() - 1) > keys.last) {
            fail_invalid(fmt::format("the keys of tree block {} do not fit its parent's",
                                     child->pointer().address));
        }
        scan_below(*child, keys.last, wanted, visit, gap);
    }
}

std::optional<Key> TreeReader::floor(const Key& key) {
    KeyRange keys;
    for (std::optional<TreeBlock> block = fetch(root_); block;) {
        const uint32_t above = block->upper_bound(key);
        if (above == 0) {
            return std::nullopt;
        }
        if (block->level() == 0) {
            return block->key(above - 1);
        }
        keys = keys_below(*block, above - 1, keys.last);
        block = fetch_child(*block, above - 1, keys);
    }
    return keys.first;
}

}  // namespace backlog::btrfs
