// Both diffs are merges of lists in key order: first of each level's blocks, then of the items in
// small groups of leaves that cover the same keys.
#include "btrfs/indexer/diff.h"

#include <fmt/core.h>

namespace backlog::btrfs {
namespace {

constexpr size_t group_leaves_max = 64;

// The children of `nodes`. That their keys ascend also proves that none is there twice, which
// bounds the work however a damaged tree's pointers are crossed.
void expand(Catalog& catalog, std::span<const Child> nodes, uint8_t level,
            std::vector<Child>& out) {
    for (const Child& node : nodes) {
        const Children children = catalog.children({node.pointer, level});
        if (children->empty() || (!out.empty() && children->front().key <= out.back().key)) {
            fail_invalid(fmt::format("the keys of tree block {} overlap its neighbour's",
                                     node.pointer.address));
        }
        out.insert(out.end(), children->begin(), children->end());
    }
}

void drop_shared(std::span<const Child> from, std::span<const Child> to, std::vector<Child>& lost,
                 std::vector<Child>& gained) {
    auto old_block = from.begin();
    auto new_block = to.begin();
    while (old_block != from.end() && new_block != to.end()) {
        if (old_block->pointer == new_block->pointer) {
            ++old_block;
            ++new_block;
        } else if (old_block->key <= new_block->key) {
            lost.push_back(*old_block++);
        } else {
            gained.push_back(*new_block++);
        }
    }
    lost.insert(lost.end(), old_block, from.end());
    gained.insert(gained.end(), new_block, to.end());
}

// Reports the items that only one of two lists has. `before` orders them, perhaps with ties.
template <typename Item, typename Before, typename Lost, typename Gained>
void diff_items(const std::vector<Item>& from, const std::vector<Item>& to, Before before,
                Lost&& lost, Gained&& gained) {
    auto old_item = from.begin();
    auto new_item = to.begin();
    while (old_item != from.end() && new_item != to.end()) {
        if (*old_item == *new_item) {
            ++old_item;
            ++new_item;
        } else if (before(*new_item, *old_item)) {
            gained(*new_item++);
        } else {
            lost(*old_item++);
        }
    }
    std::for_each(old_item, from.end(), std::ref(lost));
    std::for_each(new_item, to.end(), std::ref(gained));
}

// One side of a group of leaves, with room for its unpacked items.
struct Group {
    std::vector<Summary> leaves;
    std::vector<FileExtent> extents;
    std::vector<Name> names;

    const std::vector<FileExtent>& unpack_extents() {
        extents.clear();
        std::ranges::for_each(leaves, [&](const Summary& leaf) { leaf.extents(extents); });
        return extents;
    }
    const std::vector<Name>& unpack_names() {
        names.clear();
        std::ranges::for_each(leaves, [&](const Summary& leaf) { leaf.names(names); });
        return names;
    }
};

void diff_groups(Group& from, Group& to, const LeafChanges& changes) {
    const auto same = [&](auto packed) {
        return std::ranges::equal(from.leaves, to.leaves, {}, packed, packed);
    };
    if (!same(&Summary::packed_extents)) {
        diff_items(from.unpack_extents(), to.unpack_extents(), std::less(), changes.lost,
                   changes.gained);
    }
    if (changes.renamed && !same(&Summary::packed_names)) {
        const auto before = [](const Name& a, const Name& b) { return a.inode < b.inode; };
        const auto renamed = [&](const Name& name) { changes.renamed(name.inode); };
        diff_items(from.unpack_names(), to.unpack_names(), before, renamed, renamed);
    }
}

}  // namespace

size_t BlockDiff::size() const {
    size_t count = 0;
    for (size_t level = 0; level < tree_levels; ++level) {
        count += lost[level].size() + gained[level].size();
    }
    return count;
}

BlockDiff diff_blocks(Catalog& catalog, const std::optional<Subtree>& from, const Subtree& to) {
    BlockDiff diff;
    std::vector<Child> old_level;
    std::vector<Child> new_level;
    for (uint8_t level = tree_levels; level-- > 0;) {
        if (from && from->level == level) {
            old_level.push_back({{}, from->pointer});
        }
        if (to.level == level) {
            new_level.push_back({{}, to.pointer});
        }
        drop_shared(old_level, new_level, diff.lost[level], diff.gained[level]);
        old_level.clear();
        new_level.clear();
        if (level > 0) {
            expand(catalog, diff.lost[level], level, old_level);
            expand(catalog, diff.gained[level], level, new_level);
        }
    }
    return diff;
}

void diff_leaves(Catalog& catalog, const BlockDiff& blocks, const LeafChanges& changes) {
    std::span<const Child> lost = blocks.lost[0];
    std::span<const Child> gained = blocks.gained[0];
    Group from;
    Group to;
    while (!lost.empty() || !gained.empty()) {
        from.leaves.clear();
        to.leaves.clear();
        // A group ends where both sides start a leaf with the same key.
        do {
            const bool old_first =
                gained.empty() || (!lost.empty() && lost[0].key <= gained[0].key);
            const bool new_first =
                lost.empty() || (!gained.empty() && gained[0].key <= lost[0].key);
            if (old_first) {
                from.leaves.push_back(catalog.summary({lost[0].pointer, 0}));
                lost = lost.subspan(1);
            }
            if (new_first) {
                to.leaves.push_back(catalog.summary({gained[0].pointer, 0}));
                gained = gained.subspan(1);
            }
        } while (!(lost.empty() && gained.empty()) &&
                 (lost.empty() || gained.empty() || lost[0].key != gained[0].key) &&
                 from.leaves.size() + to.leaves.size() < group_leaves_max);
        diff_groups(from, to, changes);
    }
}

}  // namespace backlog::btrfs
