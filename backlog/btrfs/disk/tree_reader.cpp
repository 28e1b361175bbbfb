// Searches one tree on the disk. A child's keys must lie between its own key and the next in its
// parent, so no block can be visited twice, however the pointers are crossed.
#include "btrfs/disk/tree_reader.h"

#include <fmt/core.h>
#include <cassert>

namespace backlog::btrfs {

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

void TreeReader::scan(const Key& first, const Key& last, const Visit& visit) {
    scan_below(fetch(root_), first, last, visit);
}

void TreeReader::scan_below(const TreeBlock& block, const Key& first, const Key& last,
                            const Visit& visit) {
    const uint32_t end = block.upper_bound(last);
    for (uint32_t slot = std::max(block.upper_bound(first), 1U) - 1; slot < end; ++slot) {
        const Key key = block.key(slot);
        if (block.level() == 0) {
            if (key >= first) {
                visit(key, block.item(slot));
            }
            continue;
        }
        const TreeBlock child = fetch(block.child(slot));
        if (child.count() == 0 || child.key(0) != key ||
            (slot + 1 < block.count() && child.key(child.count() - 1) >= block.key(slot + 1))) {
            fail_invalid(fmt::format("the keys of tree block {} do not fit its parent's",
                                     child.pointer().address));
        }
        scan_below(child, first, last, visit);
    }
}

std::optional<Key> TreeReader::floor(const Key& key) {
    for (TreeBlock block = fetch(root_);;) {
        const uint32_t above = block.upper_bound(key);
        if (above == 0) {
            return std::nullopt;
        }
        if (block.level() == 0) {
            return block.key(above - 1);
        }
        block = fetch(block.child(above - 1));
    }
}

}  // namespace backlog::btrfs
