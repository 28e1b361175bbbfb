// An update captures the trees, places the subvolumes, finishes the catalog and commits.
#include "btrfs/feed/trees/update.h"

#include "btrfs/catalog/history.h"
#include "btrfs/catalog/tree.h"
#include "btrfs/feed/trees/lineage.h"

#include <fmt/core.h>
#include <map>

namespace backlog::btrfs {
namespace {

// The catalog is swept when it has grown by half, which keeps the cost in step with the changes.
constexpr uint64_t sweep_slack_summaries = 256;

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
        std::ranges::sort(levels[level]);
        for (const Pointer& node : levels[level]) {
            reporter.progress("sweeping the catalog", seen.size(), 0);
            for (const Child& child : catalog.summary({node, level}).children(node.generation)) {
                reach(child.pointer, level - 1);
            }
        }
    }
    Survivors survivors{{seen.begin(), seen.end()}, shorten_history(inventory.step_parents, steps)};
    std::ranges::sort(survivors.blocks);
    for (size_t i = 0; i < steps.size(); ++i) {
        inventory.subvolumes[i].step = steps[i];
    }
    return survivors;
}

void commit(backlog_index* index, Draft& catalog, Anchor anchor, Inventory& inventory,
            const std::optional<std::string>& chunks, bool sweep, const Reporter& reporter) {
    std::optional<Survivors> survivors;
    if (sweep) {
        survivors = mark(catalog, inventory, reporter);
        anchor.swept_summaries = survivors->blocks.size();
    }
    anchor.segments = catalog.finish(chunks, inventory.encode(), survivors ? &*survivors : nullptr);
    const std::string state = anchor.encode();
    check(backlog_commit(index, state.data(), state.size()));
}

void compact(backlog_index* index, backlog_compaction how, const Reporter& reporter) {
    reporter.follow("compacting the index", [&](backlog_progress progress, void* context) {
        return backlog_compact(index, how, progress, context);
    });
}

// After a balance, diffs would remove and add nearly every reference.
bool has_mostly_changed(const View& view, const Roots& roots, uint64_t blocks_read) {
    const auto changed = std::ranges::count_if(roots.subvolumes, [&](const SubvolumeRoot& root) {
        const IndexedSubvolume* indexed = view.inventory.find(root.id);
        return indexed != nullptr && !is_same_tree(indexed, root);
    });
    return 2 * static_cast<size_t>(changed) > view.inventory.subvolumes.size() &&
           2 * blocks_read > view.anchor.swept_summaries + sweep_slack_summaries;
}

}  // namespace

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

// The refresh has committed, so answers are right even if this fails for want of space.
bool compact_if_due(backlog_index* index, const Reporter& reporter) {
    if (backlog_compaction_due(index) == 0) {
        return false;
    }
    try {
        compact(index, BACKLOG_COMPACT_DUE, reporter);
        return true;
    } catch (const Error& error) {
        if (error.status() != BACKLOG_NO_SPACE) {
            throw;
        }
        reporter.notice(fmt::format("the index was not compacted: {}", error.what()));
        return false;
    }
}

IndexHandle open_writer(const DatabaseDirectory& directory, const Start& start) {
    if (start.view == nullptr) {
        sync_directory(parent_path(directory.index_path()));
    }
    if (start.damaged) {
        check(backlog_destroy(directory.index_path().c_str()));
    }
    return open(directory.index_path(), {.flags = BACKLOG_OPEN_CREATE | BACKLOG_OPEN_WAIT});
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

std::optional<RefreshReport> update_index(Disk& disk, const DatabaseDirectory& directory,
                                          const Start& start, const Reporter& reporter) {
    const View* const view = start.view;
    Inventory inventory = view != nullptr ? view->inventory : Inventory{};
    Draft catalog(directory.catalog_path(),
                  view != nullptr ? view->anchor.segments : std::span<const SegmentInfo>());
    // Creating an index takes several syncs, which need not hold up the scan.
    std::future<IndexHandle> writer = std::async(
        view == nullptr ? std::launch::async | std::launch::deferred : std::launch::deferred,
        [&] { return open_writer(directory, start); });
    Scan scan(disk, catalog, reporter);
    const Capture captured = capture(disk, scan, inventory);
    if (view != nullptr && has_diverged(disk, *view, scan, captured.roots)) {
        return std::nullopt;
    }
    catalog.write_ahead();

    RefreshReport report{.blocks_read = scan.blocks_read(), .passes = captured.passes};
    report.rebuilt =
        view == nullptr || has_mostly_changed(*view, captured.roots, scan.blocks_read());
    const IndexHandle index = writer.get();
    if (report.rebuilt) {
        check(backlog_clear(index.get()));
        inventory.subvolumes.clear();
    }
    describe_volume(disk, captured.roots, inventory);
    report.tally = place_subvolumes(index.get(), catalog, inventory, captured.roots.subvolumes,
                                    Feed::trees, reporter);
    name_subvolumes(catalog, inventory);
    for (IndexedSubvolume& subvolume : inventory.subvolumes) {
        subvolume.stale = std::ranges::binary_search(captured.stale, subvolume.root.id);
    }

    Anchor anchor = anchor_of(disk, captured.roots);
    anchor.conditions |= captured.mixed ? BACKLOG_BTRFS_CONDITION_MIXED_COMMITS : 0;
    anchor.witnesses = choose_witnesses(catalog, captured.roots);
    const uint64_t swept = view != nullptr ? view->anchor.swept_summaries : catalog.summaries();
    anchor.swept_summaries = swept;
    const bool sweep = (view != nullptr && report.rebuilt) ||
                       catalog.summaries() > swept + swept / 2 + sweep_slack_summaries;
    const bool same_chunks = view != nullptr && *view->chunks == disk.chunks();
    commit(index.get(), catalog, std::move(anchor), inventory,
           same_chunks ? std::nullopt : std::optional(disk.chunks().encode()), sweep, reporter);
    report.compacted = compact_if_due(index.get(), reporter);
    return report;
}

void compact_index(const DatabaseDirectory& directory, const View& view, const Reporter& reporter) {
    const IndexHandle index = open_writer(directory, {&view});
    if (view.anchor.feed == Feed::trees) {
        Draft catalog(directory.catalog_path(), view.anchor.segments);
        Inventory inventory = view.inventory;
        commit(index.get(), catalog, view.anchor, inventory, std::nullopt, true, reporter);
    }
    compact(index.get(), BACKLOG_COMPACT_ALL, reporter);
}

}  // namespace backlog::btrfs
