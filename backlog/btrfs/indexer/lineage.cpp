// Two copies differ in what they wrote last, so the newest blocks are the ones to read again.
#include "btrfs/indexer/lineage.h"

#include "btrfs/catalog/tree.h"

namespace backlog::btrfs {
namespace {

// Nothing if the block cannot be read, which on a mounted volume proves nothing.
std::optional<bool> confirms(const Disk& disk, const Witness& witness) {
    try {
        return TreeBlock(disk.read(witness.block).view()).fingerprint() == witness.fingerprint;
    } catch (const Unreadable&) {
        return std::nullopt;
    }
}

Witness witness_of(Catalog& catalog, const Subtree& block) {
    return {block, catalog.summary(block).fingerprint()};
}

// Whether one history cannot hold both versions of a subvolume id.
bool contradict(const SubvolumeRoot& then, const SubvolumeRoot& now, uint64_t indexed_generation) {
    if (then.uuid != now.uuid) {
        return then.uuid != Uuid{} && now.uuid != Uuid{} && now.id != BTRFS_FS_TREE_OBJECTID &&
               now.created_generation <= indexed_generation;
    }
    return then.tree == now.tree && (then.changed_time != now.changed_time ||
                                     then.changed_nanoseconds != now.changed_nanoseconds);
}

}  // namespace

Standing compare(Disk& disk, const View& view) {
    const Anchor& anchor = view.anchor;
    const Superblock& super = disk.superblock();
    if (super.generation < anchor.generation) {
        return Standing::ahead;
    }
    if (super.generation > anchor.generation ||
        (anchor.conditions & BACKLOG_BTRFS_MIXED_COMMITS) != 0) {
        return Standing::behind;
    }
    if (super.root_tree.pointer != anchor.root_tree) {
        return Standing::diverged;
    }
    disk.assume_chunks(view.chunks);
    for (const Witness& witness : anchor.witnesses) {
        const std::optional<bool> same = confirms(disk, witness);
        if (same != true) {
            return same ? Standing::diverged : Standing::behind;
        }
    }
    return Standing::level;
}

bool has_diverged(const Disk& disk, const View& view, const Scan& scan, const Roots& roots) {
    // A block that is in a subvolume now, and existed then, was in one then, unless it was in a
    // relocation tree or the index saw only some of that commit.
    constexpr uint32_t partial_view = BACKLOG_BTRFS_RELOCATING | BACKLOG_BTRFS_MIXED_COMMITS;
    if ((view.anchor.conditions & partial_view) == 0 &&
        scan.oldest_new_generation() <= view.anchor.generation) {
        return true;
    }
    for (const SubvolumeRoot& root : roots.subvolumes) {
        const IndexedSubvolume* indexed = view.inventory.find(root.id);
        if (indexed != nullptr && contradict(indexed->root, root, view.anchor.generation)) {
            return true;
        }
    }
    Catalog& catalog = *view.catalog;
    return std::ranges::any_of(scan.newest_skipped(), [&](const Subtree& block) {
        const Subtree leaf = Tree(catalog, block).newest_leaf();
        return confirms(disk, witness_of(catalog, block)) == false ||
               (leaf != block && confirms(disk, witness_of(catalog, leaf)) == false);
    });
}

std::vector<Witness> choose_witnesses(Catalog& catalog, const Roots& roots) {
    const auto generation = [](const SubvolumeRoot& root) { return root.tree.pointer.generation; };
    const Subtree newest = std::ranges::max_element(roots.subvolumes, {}, generation)->tree;
    return {roots.newest_leaf, witness_of(catalog, Tree(catalog, newest).newest_leaf())};
}

}  // namespace backlog::btrfs
