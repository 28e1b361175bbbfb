// Opens a source, and describes the volume to the caller.
#include "btrfs/view/volume.h"

#include "btrfs/feed/kernel/base.h"
#include "btrfs/feed/location.h"
#include "btrfs/view/source.h"
#include "btrfs/view/subvolumes.h"

#include <fmt/core.h>

namespace backlog::btrfs {

Volume::Volume(const std::string& source, VolumeOptions options)
    : options_(std::move(options)), source_path_(source) {
    Source found = identify(source);
    source_ = found.kind;
    if (source_ == BACKLOG_BTRFS_SOURCE_FOREIGN) {
        throw Error(BACKLOG_INVALID,
                    source + " is a Backlog database, but not that of a btrfs volume");
    }
    mount_ = std::move(found.mount);
    if (mount_) {
        disk_.emplace(DeviceSet([this] { return mount()->open_devices(); }));
    } else if (source_ == BACKLOG_BTRFS_SOURCE_UNMOUNTED) {
        options_.devices.insert(options_.devices.begin(), source);
        disk_.emplace(DeviceSet(options_.devices));
    }
    if (disk_ && (options_.flags & BACKLOG_BTRFS_OPEN_PARTIAL) != 0) {
        disk_->set_on_loss(OnLoss::go_past);
    }
    database_ = database_in(choose_directory(source));
}

bool Volume::refreshes() const {
    return disk_ && (options_.flags & BACKLOG_BTRFS_OPEN_NO_REFRESH) == 0;
}

DatabaseDirectory Volume::choose_directory(const std::string& source) const {
    if (!disk_) {
        return {source, false};
    }
    const std::string& named = options_.database;
    const std::string path =
        named.empty() ? default_database_path(disk_->superblock().uuid, options_.feed) : named;
    if (refreshes()) {
        const bool spare = (options_.flags & BACKLOG_BTRFS_OPEN_SPARE_VOLUME) != 0;
        return named.empty() ? default_database(path, mount(), spare, reporter())
                             : DatabaseDirectory(path, true);
    }
    if (!path_exists(path)) {
        throw CausedError(BACKLOG_NOT_FOUND, BACKLOG_BTRFS_CAUSE_NOT_REFRESHED,
                          path + " holds no index; build it from the volume first");
    }
    return {path, false};
}

void Volume::start() {
    if (refreshes()) {
        level_with_disk(false);
    } else {
        adopt(database_->load(uuid()));
    }
}

void Volume::refresh() {
    if (disk_) {
        level_with_disk(true);
    } else {
        adopt(database_->load(nullptr));
    }
}

bool Volume::is_current() {
    if (!disk_ || directory().has(DatabaseDirectory::Mark::condemned)) {
        return false;
    }
    if (refreshes() && commits_first()) {
        mount()->commit_unless_read_only();
    }
    disk_->reload_superblock();
    return disk_->superblock().generation == indexed_->anchor.generation &&
           disk_->superblock().root_tree.pointer == indexed_->anchor.root_tree && conditions() == 0;
}

bool Volume::commits_first() const {
    if (mount() == nullptr || (options_.flags & BACKLOG_BTRFS_OPEN_SYNC) != 0) {
        return mount() != nullptr;
    }
    return (options_.flags & BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND) != 0 &&
           !mount()->has_device_errors();
}

void Volume::level_with_disk(bool reload) {
    if (commits_first()) {
        mount()->commit_unless_read_only();
        reload = true;
    }
    if (reload) {
        disk()->reload_superblock();
    }
    adopt(refreshed());
    if ((options_.flags & BACKLOG_BTRFS_OPEN_SEED_KERNEL) != 0 && mount() != nullptr) {
        seed_kernel();
    }
}

// The kernel must have recorded all that followed the commit. If it has just lost changes, or the
// trees were read from several commits, a later one may do.
void Volume::seed_kernel() {
    constexpr int tries_max = 4;
    for (int tries = 1; kernel::wants_base(*mount(), reporter()) &&
                        !kernel::hand_over(*indexed_, *mount(), reporter());
         ++tries) {
        if (tries == tries_max) {
            throw Error(BACKLOG_BUSY,
                        fmt::format("the kernel's index could not be given a base: the volume "
                                    "changes too fast, or the kernel keeps losing changes, for "
                                    "the reason in {}/backlog/stale; try again later",
                                    mount()->sysfs_path()));
        }
        mount()->commit();
        disk()->reload_superblock();
        adopt(refreshed());
    }
}

std::unique_ptr<OpenIndex> Volume::refreshed() {
    const auto attempt = [&] {
        return (options_.flags & BACKLOG_BTRFS_OPEN_PARTIAL) != 0
                   ? refresh_past_losses()
                   : database_->refresh(*disk(), report_);
    };
    try {
        return attempt();
    } catch (const DiskError& error) {
        if (error.status() != BACKLOG_DAMAGED || mount() != nullptr ||
            !disk()->fall_back_to_backup_roots()) {
            throw;
        }
    }
    // A lasting index would be rebuilt for the earlier commit, and lose what only it still knows.
    database_ = database_in(DatabaseDirectory::temporary());
    return attempt();
}

// An index that lacks anything is always built anew, in a temporary directory. So no lasting index
// is ever incomplete, and none takes a stand-in for a block that a repair brings back.
std::unique_ptr<OpenIndex> Volume::refresh_past_losses() {
    disk()->forget_losses();
    if (!indexed_ || (indexed_->anchor.conditions & BACKLOG_BTRFS_CONDITION_INCOMPLETE) == 0) {
        std::unique_ptr<OpenIndex> indexed;
        disk()->set_on_loss(OnLoss::stop);
        try {
            indexed = database_->refresh(*disk(), report_);
        } catch (const Unreadable& failure) {
            reporter().notice(fmt::format(
                "tree block {} has no good copy; going past it, with a temporary index in memory",
                failure.block().pointer.address));
        } catch (...) {
            disk()->set_on_loss(OnLoss::go_past);
            throw;
        }
        disk()->set_on_loss(OnLoss::go_past);
        if (indexed) {
            return indexed;
        }
    }
    auto database = database_in(DatabaseDirectory::temporary());
    try {
        std::unique_ptr<OpenIndex> indexed = database->refresh(*disk(), report_);
        database_ = std::move(database);
        return indexed;
    } catch (const Unreadable& failure) {
        if (failure.block() != disk()->superblock().root_tree &&
            failure.block() != disk()->superblock().chunk_tree) {
            throw;
        }
        throw DiskError(BACKLOG_DAMAGED,
                        fmt::format("nothing can be found without tree block {}, the top of the "
                                    "root tree or the chunk tree; name any missing device "
                                    "that you have, rescue more of the disk, or see `btrfs rescue`",
                                    failure.block().pointer.address),
                        BACKLOG_BTRFS_CAUSE_DEVICES);
    }
}

void Volume::require_complete() const {
    if ((indexed_->anchor.conditions & BACKLOG_BTRFS_CONDITION_INCOMPLETE) != 0) {
        throw DiskError(BACKLOG_DAMAGED,
                        "tree blocks are lost, so the index is incomplete and serves only owners "
                        "and damage reports; repair the volume first");
    }
}

bool Volume::lags_behind() const {
    return disk_ && !refreshes() && disk_->superblock().generation != indexed_->anchor.generation;
}

std::string Volume::caveat(uint32_t reasons) const {
    if (!disk_ || reasons == 0) {
        return "";
    }
    if (lags_behind()) {
        return fmt::format(
            ". The index is of generation {} and the volume of {}, so ask again after a refresh",
            indexed_->anchor.generation, disk_->superblock().generation);
    }
    if ((reasons & BACKLOG_BTRFS_UNOWNED_TOO_NEW) != 0) {
        return ". Ask again, after a refresh";
    }
    if ((reasons & (BACKLOG_BTRFS_UNOWNED_FREE | BACKLOG_BTRFS_UNOWNED_NO_CHUNK)) == 0) {
        return "";
    }
    const bool may_lag = mount() != nullptr && !commits_first();
    return may_lag ? ", as of the last commit" : "";
}

void Volume::compact() {
    adopt(database_->compact(uuid()));
    report_.compacted = true;
}

void Volume::adopt(std::unique_ptr<OpenIndex> indexed) {
    std::vector<backlog_btrfs_subvolume> described = describe_subvolumes(*indexed);
    paths_.reset();
    disk_paths_.reset();
    indexed_ = std::move(indexed);
    subvolumes_ = std::move(described);
    if (disk_ && disk_->chunks().chunks().empty()) {
        // The index's chunks would not cover the trees of a later commit.
        const bool is_level = disk_->superblock().generation == indexed_->anchor.generation;
        if (is_level || guard([&] { disk_->load_chunks(); }) != BACKLOG_OK) {
            disk_->assume_chunks(indexed_->chunks);
        }
    }
    announce_conditions();
}

uint32_t Volume::conditions() const {
    uint32_t all = indexed_->anchor.conditions;
    if (disk_) {
        // An fsync changes the log without a commit, and so without a refresh.
        all &= ~uint32_t{BACKLOG_BTRFS_CONDITION_LOG_TREE};
        all |= disk_->superblock().has_log_tree ? BACKLOG_BTRFS_CONDITION_LOG_TREE : 0;
        all |= disk_->uses_backup_roots() ? BACKLOG_BTRFS_CONDITION_BACKUP_ROOT : 0;
        all |= disk_->devices().shortfalls(*indexed_->chunks).empty()
                   ? 0
                   : BACKLOG_BTRFS_CONDITION_DEGRADED;
    }
    all |= indexed_->anchor.has_tree_blocks() ? 0 : BACKLOG_BTRFS_CONDITION_KERNEL_FED;
    return all | (database_->directory().is_temporary() ? BACKLOG_BTRFS_CONDITION_TEMPORARY : 0);
}

void Volume::announce_conditions() {
    const uint32_t now = conditions();
    const uint32_t news = now & ~std::exchange(announced_, now);
    const auto announce = [&](uint32_t condition, const std::string& message, uint32_t causes = 0) {
        if ((news & condition) != 0) {
            reporter().notice(message, causes);
        }
    };
    announce(BACKLOG_BTRFS_CONDITION_LOG_TREE,
             fmt::format("the volume has a log tree: answers are for the last commit, without what "
                         "was fsynced since{}",
                         mount() != nullptr ? "" : " (mounting it replays the log)"),
             mount() != nullptr ? BACKLOG_BTRFS_CAUSE_UNCOMMITTED : 0);
    if (indexed_->anchor.is_outdated()) {
        reporter().notice(
            "an earlier release made this index: it answers as it did, without inline data, "
            "renames or seed devices, until it is refreshed from its volume");
    }
    announce(BACKLOG_BTRFS_CONDITION_CLEANING,
             "deleted subvolumes are awaiting cleanup: they own nothing, but still hold space");
    announce(BACKLOG_BTRFS_CONDITION_RELOCATING,
             "a relocation (balance or shrink) is under way: answers are for the last commit");
    announce(BACKLOG_BTRFS_CONDITION_MIXED_COMMITS,
             "the volume was too busy to be read at one commit: the view mixes commits, though "
             "each subvolume is whole");
    for (const backlog_btrfs_subvolume& subvolume : subvolumes_) {
        if ((subvolume.flags & BACKLOG_BTRFS_SUBVOLUME_STALE) != 0) {
            reporter().notice(fmt::format(
                "subvolume {} ({}) was too busy to be read: answers are for its generation {}",
                subvolume.id, subvolume.path, subvolume.generation));
        }
    }
    if (!disk_) {
        return;
    }
    announce(BACKLOG_BTRFS_CONDITION_BACKUP_ROOT,
             fmt::format("the root of generation {} is lost; answering from the backup root of "
                         "generation {}, without what changed since. `mount -o "
                         "ro,rescue=usebackuproot` shows the same",
                         disk_->devices().superblock().generation, disk_->superblock().generation));
    for (const std::string& shortfall : disk_->devices().shortfalls(*indexed_->chunks)) {
        announce(BACKLOG_BTRFS_CONDITION_DEGRADED,
                 shortfall + "; answering from the metadata that is there");
    }
    for (const Device& device : disk_->devices().all()) {
        if (device.uses_backup_superblock()) {
            reporter().notice(
                fmt::format("the first superblock of {} is damaged; using a backup, "
                            "from which `btrfs rescue super-recover` can mend it",
                            device.path()));
        }
    }
}

void Volume::watch(const std::function<void()>& work) const {
    const DatabaseDirectory& directory = database_->directory();
    try {
        work();
    } catch (const DiskError&) {
        throw;
    } catch (const Error& error) {
        std::string message = directory.readable(error.what());
        uint32_t causes = CausedError::causes_of(error);
        blame_unwritable(directory.path(), CausedError(error.status(), causes, message));
        if (is_index_damage(error)) {
            directory.set(DatabaseDirectory::Mark::condemned, true);
            causes |= BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED;
            message = message.substr(0, message.rfind(damage_remedy)) +
                      (refreshes() ? "; run this again, and the index is rebuilt"
                                   : "; a refresh from the volume rebuilds the index");
        }
        throw CausedError(error.status(), causes, message);
    }
}

std::vector<Naming> Volume::find_paths(uint64_t inode, SpanView holders, bool all_names) {
    if (!indexed_->anchor.has_tree_blocks()) {
        DiskPaths& paths =
            disk_paths_ ? *disk_paths_ : disk_paths_.emplace(*indexed_, disk(), reporter());
        return paths.find(inode, holders, all_names);
    }
    return (paths_ ? *paths_ : paths_.emplace(*indexed_)).find(inode, holders, all_names);
}

backlog_btrfs_verification Volume::verify(const DifferenceVisitor& visit) {
    reporter().follow("checking the index", [&](backlog_progress progress, void* context) {
        return backlog_check(indexed_->index.get(), progress, context);
    });
    indexed_->catalog->check();
    if (!disk_) {
        return {};
    }
    const backlog_btrfs_verification verification =
        compare_with_trees(*indexed_, *disk_, refreshes(), reporter(), visit);
    if (verification.differences > 0 && refreshes()) {
        database_->directory().set(DatabaseDirectory::Mark::condemned, true);
        reporter().notice("the index differs from the volume; the next refresh rebuilds it");
    }
    return verification;
}

backlog_btrfs_summary Volume::summary() const {
    backlog_btrfs_summary summary{
        .conditions = conditions(),
        .source = source_,
        .subvolumes = static_cast<uint32_t>(subvolumes_.size()),
        .label = indexed_->inventory.label.c_str(),
        .database = database_->directory().path().c_str(),
        .generation = indexed_->anchor.generation,
        .node_bytes = indexed_->inventory.node_bytes,
        .sector_bytes = indexed_->inventory.sector_bytes,
        .index_bytes = stats(indexed_->index.get()).index_bytes,
        .subvolumes_indexed = report_.changes.subvolumes_indexed,
        .subvolumes_dropped = report_.changes.subvolumes_dropped,
        .blocks_read = report_.blocks_read,
        .references_added = report_.changes.references_added,
        .references_removed = report_.changes.references_removed,
        .passes = report_.passes,
        .rebuilt = static_cast<uint8_t>(report_.rebuilt),
        .compacted = static_cast<uint8_t>(report_.compacted),
        .seeded = static_cast<uint8_t>(report_.seeded),
        .runs_imported = report_.runs_imported,
    };
    std::ranges::copy(indexed_->anchor.uuid, summary.uuid);
    summary.catalog_bytes = indexed_->anchor.catalog_bytes();
    summary.tree_blocks = indexed_->anchor.summaries();
    return summary;
}

}  // namespace backlog::btrfs
