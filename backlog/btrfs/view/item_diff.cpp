// The leaves of both sides are read in key order, and equal items cancel as they come, so memory
// follows what differs.
#include "btrfs/view/item_diff.h"

#include "btrfs/feed/trees/diff.h"

namespace backlog::btrfs {
namespace {

template <typename Item>
void cancel(std::vector<Item>& left, std::vector<Item>& right) {
    std::array<std::vector<Item>, 2> own;
    std::sort(left.begin(), left.end());
    std::sort(right.begin(), right.end());
    std::set_difference(left.begin(), left.end(), right.begin(), right.end(),
                        std::back_inserter(own[0]));
    std::set_difference(right.begin(), right.end(), left.begin(), left.end(),
                        std::back_inserter(own[1]));
    left = std::move(own[0]);
    right = std::move(own[1]);
}

void read_items(const Summary& leaf, const Families& families, uint32_t holder, OwnItems& items) {
    std::vector<Inode> inodes;
    std::vector<InlineExtent> inlined;
    std::vector<Name> names;
    leaf.inodes(inodes, inlined);
    leaf.names(names);
    leaf.extents(items.extents);
    for (const Inode& inode : inodes) {
        items.facts.push_back({inode.number, Fact::Kind::inode, inode.generation, inode.size,
                               families.writer(holder, inode.generation)});
    }
    for (const InlineExtent& file : inlined) {
        items.facts.push_back({file.inode, Fact::Kind::small_file, file.generation, file.length,
                               families.writer(holder, file.generation)});
    }
    for (const Name& name : names) {
        items.facts.push_back(
            {name.inode, Fact::Kind::name, name.parent, 0, 0, std::string(name.text)});
    }
}

}  // namespace

std::array<OwnItems, 2> diff_items(const Volume& volume, const Families& families,
                                   std::array<uint32_t, 2> holders) {
    Catalog& catalog = *volume.indexed().catalog;
    const auto root = [&](uint32_t holder) {
        return volume.indexed().by_holder[holder]->root.tree;
    };
    const BlockDiff blocks = diff_blocks(catalog, root(holders[0]), root(holders[1]));
    std::array<std::span<const Child>, 2> leaves{blocks.lost[0], blocks.gained[0]};
    const size_t leaf_count = leaves[0].size() + leaves[1].size();
    std::array<OwnItems, 2> own;
    const auto waiting = [&] {
        return own[0].facts.size() + own[0].extents.size() + own[1].facts.size() +
               own[1].extents.size();
    };
    size_t left_over = 0;
    for (size_t read = 1; read <= leaf_count; ++read) {
        const size_t side =
            leaves[0].empty() || (!leaves[1].empty() && leaves[1][0].key < leaves[0][0].key) ? 1
                                                                                             : 0;
        read_items(catalog.summary(leaves[side][0], 0), families, holders[side], own[side]);
        leaves[side] = leaves[side].subspan(1);
        // Waiting until the lists have doubled keeps the sorting in proportion to the reading.
        if (read == leaf_count || (side == 1 && waiting() > 2 * left_over)) {
            volume.reporter().progress("comparing", read, leaf_count);
            cancel(own[0].facts, own[1].facts);
            cancel(own[0].extents, own[1].extents);
            left_over = waiting();
        }
    }
    return own;
}

}  // namespace backlog::btrfs
