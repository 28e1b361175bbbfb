// The feed of a patched kernel's runs. The trees are walked only when the runs cannot bring the
// index level. Such an index has data references only, each subvolume is the head of the line that
// has its id, and the catalog holds no tree blocks.
//
// Replaying and seeding both end with the index at one commit, and with that commit's subvolumes,
// generation and place in the chain of runs, which the index's own commit then stores.
#include "btrfs/catalog/disk_catalog.h"
#include "btrfs/feed/kernel/log.h"
#include "btrfs/feed/kernel/replay.h"
#include "btrfs/feed/trees/capture.h"
#include "btrfs/feed/trees/placement.h"
#include "btrfs/feed/writing.h"
#include "btrfs/mount/kernel_index.h"

#include <fmt/core.h>

namespace backlog::btrfs::kernel {
namespace {

constexpr int seed_tries = 4;

// Asking the kernel starts a transaction, which an idle volume should be spared.
bool needs_release(const Disk& disk, const Position& position) {
    try {
        Log log(disk);
        const State state = log.state();
        return state.stale != 0 || log.has_runs_before(position.run);
    } catch (const Unreadable&) {
        return true;
    } catch (const BrokenLog&) {
        return false;
    }
}

class Import {
public:
    explicit Import(const Update& update)
        : disk_(update.disk),
          mount_(update.mount),
          directory_(update.directory),
          reporter_(update.reporter),
          before_(update.indexed),
          index_(open_writer(update.directory, update.destroys)) {}

    RefreshReport run() {
        try {
            replay();
        } catch (const BrokenLog& broken) {
            reporter_.notice(fmt::format("seeding the index from the trees: {}", broken.what()));
            release_useless_runs();
            seed();
        }
        Draft catalog(directory_.open_catalog(Access::create), {});
        commit_catalog(index_.get(), catalog, anchor_, inventory_, disk_.chunks().encode(), false,
                       reporter_);
        report_.compacted = compact_after_update(index_.get(), BACKLOG_COMPACT_DUE, reporter_);
        return report_;
    }

private:
    // Says why the runs do not lead from `position` to the disk's commit, if they do not.
    void require_chain(const State& state, const Position& position) const {
        if (state.generation != disk_.superblock().generation) {
            throw BrokenLog(fmt::format(
                "the kernel recorded up to generation {}, and the volume is at {}: it was written "
                "to without -o backlog, or is nearly full",
                state.generation, disk_.superblock().generation));
        }
        if (position.run < state.first_run) {
            throw BrokenLog(
                state.stale != 0
                    ? fmt::format("the kernel lost changes because {}", stale_reason(state))
                    : "the runs that it needs are no longer on the volume");
        }
        if (position.run >= state.end.run && position != state.end) {
            throw BrokenLog("it is of another copy of the volume");
        }
    }

    // If the volume reuses a block meanwhile, this goes on from where it was, to a later commit.
    void replay() {
        if (before_ == nullptr) {
            check(backlog_clear(index_.get()));
            check(backlog_create_line(index_.get(), {BTRFS_FS_TREE_OBJECTID}));
        }
        Replay replay(index_.get(), before_ != nullptr ? before_->anchor.log : Position{});
        with_fresh_commit(disk_, [&] {
            disk_.load_chunks();
            Log log(disk_);
            const State state = log.state();
            // If the last commit went unrecorded, every run that the state knows of is cut off.
            const bool current = state.generation == disk_.superblock().generation;
            useless_before_ = current ? state.first_run - 1 : state.end.run;
            require_chain(state, replay.position());
            describe_commit(log);
            while (replay.position().run < state.end.run) {
                reporter_.progress("importing runs", report_.runs_imported,
                                   report_.runs_imported + state.end.run - replay.position().run);
                replay.apply(log.run(replay.position().run));
                ++report_.runs_imported;
            }
            require_chain(state, replay.position());
        });
        const auto id = [](const IndexedSubvolume& subvolume) { return subvolume.root.id; };
        if (!std::ranges::equal(replay.subvolumes(), inventory_.subvolumes, {}, {}, id)) {
            throw BrokenLog("the kernel's runs and the volume have different subvolumes");
        }
        anchor_.log = replay.position();
        report_.changes = replay.changes();
        report_.rebuilt = before_ == nullptr;
    }

    // Those before a gap may be what fills the cap or the volume, and keeps the kernel from
    // recording.
    void release_useless_runs() const {
        if (mount_ != nullptr && useless_before_ > 1 && !directory_.is_temporary() &&
            needs_release(disk_, {.run = useless_before_})) {
            static_cast<void>(release_runs(*mount_, useless_before_));
        }
    }

    // The trees must all be of one commit, since the runs go on from a commit.
    void seed() {
        Draft summaries(directory_.open_catalog(Access::create), {});
        Scan scan(disk_, summaries, reporter_);
        report_ = {.rebuilt = true, .seeded = true};
        for (int tries = 0; !capture_one_commit(scan); ++tries) {
            if (tries == seed_tries) {
                throw DiskError(BACKLOG_BUSY,
                                "the volume changes too fast to seed the index from one commit; "
                                "try again when it is quieter");
            }
            disk_.reload_superblock();
        }
        std::vector<SubvolumeRoot> roots;
        for (const IndexedSubvolume& subvolume : inventory_.subvolumes) {
            roots.push_back(subvolume.root);
        }
        check(backlog_clear(index_.get()));
        Inventory placed;
        report_.changes =
            place_subvolumes(index_.get(), summaries, placed, roots, Layout::data_by_id, reporter_)
                .changes;
        report_.blocks_read = scan.blocks_read();
    }

    bool capture_one_commit(Scan& scan) {
        const Capture captured = capture(disk_, scan, {});
        report_.passes += captured.passes;
        if (captured.mixed) {
            return false;
        }
        bool first_try = true;
        bool described = false;
        with_fresh_commit(disk_, [&] {
            if (std::exchange(first_try, false)) {
                Log log(disk_);
                describe_commit(log);
                anchor_.log = position_of_commit(log);
                described = true;
            }
        });
        return described;
    }

    [[nodiscard]] Position position_of_commit(Log& log) const {
        try {
            const State state = log.state();
            return state.generation == anchor_.generation ? state.end : off_chain;
        } catch (const BrokenLog&) {
            return off_chain;
        }
    }

    // No subvolume is known to share names with another, so each has a step of its own.
    void describe_commit(Log& log) {
        const Roots roots = read_roots(disk_);
        anchor_ = anchor_of(disk_, roots);
        anchor_.feed = FeedKind::kernel;
        anchor_.checked_blocks = {roots.newest_leaf, log.state_leaf()};
        inventory_ = {};
        describe_volume(disk_, roots, inventory_);
        for (const SubvolumeRoot& root : roots.subvolumes) {
            inventory_.subvolumes.push_back(
                {.root = root,
                 .holder = {{root.id}, {BACKLOG_HEAD}},
                 .step = static_cast<uint32_t>(inventory_.step_parents.size())});
            inventory_.step_parents.push_back(no_step);
        }
        DiskCatalog trees(disk_);
        name_subvolumes(trees, inventory_);
    }

    Disk& disk_;
    const Mount* mount_;
    const DatabaseDirectory& directory_;
    const Reporter& reporter_;
    const OpenIndex* before_;
    IndexHandle index_;
    Anchor anchor_;
    Inventory inventory_;
    RefreshReport report_;
    uint64_t useless_before_ = 0;
};

class KernelFeed final : public Feed {
    [[nodiscard]] FeedKind kind() const override { return FeedKind::kernel; }
    [[nodiscard]] const char* suffix() const override { return ".kernel"; }

    // Runs are never deleted here unless they are of no use to any index.
    [[nodiscard]] std::optional<RefreshReport> run(const Update& update) const override {
        return Import(update).run();
    }

    // Has the kernel of a mounted volume delete the runs that the index no longer needs.
    void acknowledge(const Update& update) const override {
        const Position position = update.indexed->anchor.log;
        const Mount* mount = update.mount;
        if (mount == nullptr || position == off_chain || !needs_release(update.disk, position)) {
            return;
        }
        // A kernel that is not recording, or a read-only mount, keeps them for a later call.
        const int error = release_runs(*mount, position.run);
        if (error != 0 && error != ENOTTY && error != ENOTCONN && error != EROFS) {
            update.reporter.notice(fmt::format("the kernel did not release the imported runs: {}",
                                               std::generic_category().message(error)));
        }
    }
};

}  // namespace
}  // namespace backlog::btrfs::kernel

const backlog::btrfs::Feed& backlog::btrfs::kernel_feed() {
    static const kernel::KernelFeed feed;
    return feed;
}
