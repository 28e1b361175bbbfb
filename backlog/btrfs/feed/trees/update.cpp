// The feed of a stock volume. An update captures the trees, places the subvolumes, finishes the
// catalog and commits.
//
// A first index also commits its summaries as it goes, under an anchor that is marked unfinished,
// so that one which is interrupted need not read them again.
#include "btrfs/feed/trees/lineage.h"
#include "btrfs/feed/trees/placement.h"
#include "btrfs/feed/writing.h"

namespace backlog::btrfs {
namespace {

// Below these, a sweep or a rebuild would gain too little.
constexpr uint64_t slack_summaries = 64;
constexpr uint64_t slack_bytes = 64 << 10;

// Each time that the write store fills it writes a run, and a compaction reads all runs at once. So
// the store grows with a large volume.
constexpr uint64_t write_store_bytes_min = 8 << 20;
constexpr uint64_t write_store_bytes_max = 64 << 20;
constexpr uint64_t write_store_bytes_per_block = 16;

class TreeUpdate {
public:
    explicit TreeUpdate(const Update& update)
        : update_(update),
          before_(update.indexed != nullptr ? update.indexed->anchor : Anchor{}),
          is_first_(update.destroys || before_.unfinished),
          inventory_(update.indexed != nullptr ? update.indexed->inventory : Inventory{}),
          // Creating an index takes several syncs, which need not hold up the scan.
          index_(std::async(update.indexed == nullptr ? std::launch::async | std::launch::deferred
                                                      : std::launch::deferred,
                            [&update] {
                                return open_writer(update.directory, update.destroys,
                                                   write_store_bytes_min);
                            })),
          catalog_(update.directory.open_catalog(Access::create), before_.segments) {}

    std::optional<RefreshReport> run() {
        if (is_first_) {
            catalog_.keep_saving([this, uuid = update_.disk.superblock().uuid](const auto& saved) {
                commit_unfinished(uuid, saved);
            });
        }
        try {
            return index();
        } catch (const Error& error) {
            if (error.status() == BACKLOG_STOPPED && is_first_ && !committed_) {
                catalog_.keep_saving(nullptr);
                commit_unfinished(update_.disk.superblock().uuid, catalog_.save());
            }
            throw;
        }
    }

private:
    [[nodiscard]] backlog_index* writer() const { return index_.get().get(); }

    // The writer has nothing uncommitted yet.
    void fit_write_store(uint64_t blocks) {
        const uint64_t bytes =
            std::min(blocks * write_store_bytes_per_block, write_store_bytes_max);
        if (bytes > write_store_bytes_min) {
            static_cast<void>(writer());
            index_ = std::async(std::launch::deferred, [this, bytes] {
                return open_writer(update_.directory, false, bytes);
            });
        }
    }

    // Its blocks may be of any commits, so that only reading some again can vouch for them.
    void commit_unfinished(const Uuid& uuid, const std::vector<SegmentInfo>& segments) const {
        check(backlog_clear(writer()));
        commit_anchor(writer(), {.uuid = uuid,
                                 .generation = generation_,
                                 .conditions = BACKLOG_BTRFS_CONDITION_MIXED_COMMITS,
                                 .segments = segments,
                                 .unfinished = true});
    }

    std::optional<RefreshReport> index() {
        const auto& [disk, mount, directory, reporter, indexed, destroys] = update_;
        auto scan = std::make_unique<Scan>(disk, catalog_, reporter);
        const Capture captured = capture(disk, *scan, inventory_);
        if (indexed != nullptr && has_diverged(disk, *indexed, *scan, captured.roots)) {
            return std::nullopt;
        }
        RefreshReport report{.blocks_read = scan->blocks_read(), .passes = captured.passes};
        scan.reset();  // It has an entry for each block.
        catalog_.end_summaries();
        // One that is resumed indexes the blocks that were saved too.
        fit_write_store(report.blocks_read + (is_first_ ? before_.summaries() : 0));

        report.rebuilt = indexed == nullptr || is_first_ ||
                         has_mostly_changed(captured.roots, report.blocks_read);
        if (report.rebuilt) {
            check(backlog_clear(writer()));
            inventory_.subvolumes.clear();
        }
        describe_volume(disk, captured.roots, inventory_);
        const Placed placed = place_subvolumes(writer(), catalog_, inventory_,
                                               captured.roots.subvolumes, Layout::whole, reporter);
        report.changes = placed.changes;
        name_subvolumes(catalog_, inventory_);
        for (IndexedSubvolume& subvolume : inventory_.subvolumes) {
            subvolume.stale = std::ranges::binary_search(captured.stale, subvolume.root.id);
        }

        Anchor anchor = anchor_of(disk, captured.roots);
        anchor.conditions |= captured.mixed ? BACKLOG_BTRFS_CONDITION_MIXED_COMMITS : 0;
        anchor.checked_blocks = choose_checked_blocks(catalog_, captured.roots);
        anchor.swept_bytes = before_.swept_bytes;
        anchor.dead_summaries_max = before_.dead_summaries_max + placed.blocks_left_max;
        // Either keeps the cost of sweeps in step with the changes. The second also brings new
        // versions of blocks beside their old ones, where they compress.
        const bool much_died = anchor.dead_summaries_max >
                               (before_.summaries() + report.blocks_read) / 4 + slack_summaries;
        const bool has_grown = before_.catalog_bytes() > before_.swept_bytes * 3 / 2 + slack_bytes;
        const bool sweeps = indexed != nullptr && (report.rebuilt || much_died || has_grown);
        const bool same_chunks = indexed != nullptr && *indexed->chunks == disk.chunks();
        commit_catalog(writer(), catalog_, std::move(anchor), std::move(inventory_),
                       same_chunks ? std::nullopt : std::optional(disk.chunks().encode()), sweeps,
                       reporter);
        committed_ = true;
        report.compacted = compact_after_update(
            writer(), much_died ? BACKLOG_COMPACT_ALL : BACKLOG_COMPACT_DUE, reporter);
        return report;
    }

    // After a balance, diffs would remove and add nearly every reference.
    [[nodiscard]] bool has_mostly_changed(const Roots& roots, uint64_t blocks_read) const {
        const auto changed = std::ranges::count_if(roots.subvolumes, [&](const auto& root) {
            const IndexedSubvolume* known = inventory_.find(root.id);
            return known != nullptr && !is_same_tree(known, root);
        });
        return 2 * static_cast<size_t>(changed) > inventory_.subvolumes.size() &&
               2 * blocks_read > before_.summaries() + 4 * slack_summaries;
    }

    const Update& update_;
    Anchor before_;
    bool is_first_;  // No earlier index could answer meanwhile.
    uint64_t generation_ = update_.disk.superblock().generation;
    Inventory inventory_;
    std::shared_future<IndexHandle> index_;
    Draft catalog_;
    bool committed_ = false;
};

class TreeFeed final : public Feed {
    [[nodiscard]] FeedKind kind() const override { return FeedKind::trees; }
    [[nodiscard]] const char* suffix() const override { return ""; }
    [[nodiscard]] std::optional<RefreshReport> run(const Update& update) const override {
        return TreeUpdate(update).run();
    }
};

}  // namespace

const Feed& tree_feed() {
    static const TreeFeed feed;
    return feed;
}

}  // namespace backlog::btrfs
