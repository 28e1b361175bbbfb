#include "btrfs/feed/writing.h"

#include "btrfs/catalog/history.h"
#include "btrfs/catalog/tree.h"

#include <fmt/core.h>
#include <map>

namespace backlog::btrfs {
namespace {

// Marks what the subvolumes reach, and shortens the inventory's history to match.
Survivors mark(Catalog& catalog, Inventory& inventory, const Reporter& reporter) {
    tsl::robin_set<Pointer, HashPointer> seen;
    std::array<std::vector<Pointer>, tree_levels> levels;
    const auto reach = [&](const Pointer& pointer, size_t level) {
        if (seen.insert(pointer).second) {
            levels[level].push_back(pointer);
        }
    };
    std::vector<uint32_t> steps;
    for (const IndexedSubvolume& subvolume : inventory.subvolumes) {
        reach(subvolume.root.tree.pointer, subvolume.root.tree.level);
        steps.push_back(subvolume.step);
    }
    for (uint8_t level = tree_levels - 1; level > 0; --level) {
        for (const Pointer& node : levels[level]) {
            reporter.progress("sweeping the catalog", seen.size(), 0);
            for (const Child& child : catalog.summary({node, level}).children(node.generation)) {
                reach(child.pointer, level - 1);
            }
        }
    }
    Survivors survivors{std::move(seen), shorten_history(inventory.step_parents, steps)};
    for (size_t i = 0; i < steps.size(); ++i) {
        inventory.subvolumes[i].step = steps[i];
    }
    return survivors;
}

void compact(backlog_index* index, backlog_compaction how, const Reporter& reporter) {
    reporter.follow("compacting the index", [&](backlog_progress progress, void* context) {
        return backlog_compact(index, how, progress, context);
    });
}

}  // namespace

IndexHandle open_writer(const DatabaseDirectory& directory, bool destroys,
                        uint64_t write_store_bytes) {
    constexpr uint64_t sparing_cache_bytes = 4 << 20;
    if (destroys) {
        check(backlog_destroy(directory.index_path().c_str()));
    }
    return open(directory.index_path(),
                {.flags = BACKLOG_OPEN_CREATE | BACKLOG_OPEN_WAIT,
                 .write_store_bytes = write_store_bytes,
                 .cache_bytes = write_store_bytes > 0 ? sparing_cache_bytes : 0});
}

Anchor anchor_of(const Disk& disk, const Roots& roots) {
    const auto flag = [](bool holds, uint32_t condition) { return holds ? condition : 0; };
    return {
        .uuid = disk.superblock().uuid,
        .generation = disk.superblock().generation,
        .root_tree = roots.root_tree.pointer,
        .conditions = flag(disk.superblock().has_log_tree, BACKLOG_BTRFS_CONDITION_LOG_TREE) |
                      flag(roots.cleaning, BACKLOG_BTRFS_CONDITION_CLEANING) |
                      flag(roots.relocating, BACKLOG_BTRFS_CONDITION_RELOCATING) |
                      flag(!disk.losses().empty(), BACKLOG_BTRFS_CONDITION_INCOMPLETE),
    };
}

void describe_volume(const Disk& disk, const Roots& roots, Inventory& inventory) {
    inventory.label = disk.superblock().label;
    inventory.node_bytes = disk.superblock().node_bytes;
    inventory.sector_bytes = disk.superblock().sector_bytes;
    inventory.default_id = roots.default_id;
    inventory.seed_devices.clear();
    for (const Device& device : disk.devices().all()) {
        if (device.superblock().uuid != disk.superblock().uuid) {
            inventory.seed_devices.push_back(device.superblock().device_id);
        }
    }
}

// A subvolume's path is its parent's, then a directory of the parent, then its name.
void name_subvolumes(Catalog& catalog, Inventory& inventory) {
    std::map<std::pair<uint64_t, uint64_t>, std::optional<std::string>> directories;
    const auto local_path = [&](const SubvolumeRoot& root, const IndexedSubvolume& parent) {
        const auto [at, added] = directories.try_emplace({root.parent_id, root.parent_directory});
        if (added) {
            at->second = Tree(catalog, parent.root.tree).path(root.parent_directory);
        }
        return join_path(at->second.value_or("<unknown>"), root.name);
    };
    for (IndexedSubvolume& subvolume : inventory.subvolumes) {
        std::string path;
        const IndexedSubvolume* at = &subvolume;
        for (size_t depth = 0; at != nullptr && at->root.id != BTRFS_FS_TREE_OBJECTID; ++depth) {
            const IndexedSubvolume* parent =
                depth < inventory.subvolumes.size() ? inventory.find(at->root.parent_id) : nullptr;
            const std::string part = parent != nullptr ? local_path(at->root, *parent)
                                                       : fmt::format("<subvolume {}>", at->root.id);
            path = path.empty() ? part : join_path(part, path);
            at = parent;
        }
        subvolume.path = std::move(path);
    }
}

void commit_anchor(backlog_index* index, const Anchor& anchor) {
    const std::string state = anchor.encode();
    check(backlog_commit(index, state.data(), state.size()));
}

void commit_catalog(backlog_index* index, Draft& catalog, Anchor anchor, Inventory inventory,
                    std::optional<std::string> chunks, bool sweeps, const Reporter& reporter) {
    const std::optional<Survivors> survivors =
        sweeps ? std::optional(mark(catalog, inventory, reporter)) : std::nullopt;
    anchor.segments =
        catalog.finish(std::move(chunks), inventory.encode(), sweeps ? &*survivors : nullptr);
    if (sweeps || anchor.swept_bytes == 0) {
        anchor.swept_bytes = anchor.catalog_bytes();
        anchor.dead_summaries_max = 0;
    }
    commit_anchor(index, anchor);
}

bool compact_after_update(backlog_index* index, backlog_compaction how, const Reporter& reporter) {
    if (how == BACKLOG_COMPACT_DUE && backlog_compaction_due(index) == 0) {
        return false;
    }
    try {
        compact(index, how, reporter);
        return true;
    } catch (const Error& error) {
        if (error.status() != BACKLOG_NO_SPACE) {
            throw;
        }
        reporter.notice(fmt::format("the index was not compacted: {}", error.what()));
        return false;
    }
}

void compact_database(const DatabaseDirectory& directory, const OpenIndex& indexed,
                      const Reporter& reporter) {
    const IndexHandle index = open_writer(directory);
    if (indexed.anchor.has_tree_blocks() && !indexed.anchor.is_outdated()) {
        Draft catalog(directory.open_catalog(Access::write), indexed.anchor.segments);
        commit_catalog(index.get(), catalog, indexed.anchor, indexed.inventory, std::nullopt, true,
                       reporter);
    }
    compact(index.get(), BACKLOG_COMPACT_ALL, reporter);
}

}  // namespace backlog::btrfs
