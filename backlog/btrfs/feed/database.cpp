// Decides between answering as is, refreshing and rebuilding.
#include "btrfs/feed/database.h"

#include "btrfs/feed/trees/lineage.h"
#include "btrfs/feed/writing.h"

#include <fmt/core.h>

#include <thread>

namespace backlog::btrfs {
namespace {

// A blocking wait could not be stopped.
Descriptor await_lock(const DatabaseDirectory& directory, const Reporter& reporter) {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
        if (Descriptor lock = directory.lock(false)) {
            return lock;
        }
        reporter.progress("waiting for another refresh", 0, 0);
    }
}

}  // namespace

using Mark = DatabaseDirectory::Mark;

bool is_index_damage(const Error& error) {
    return error.status() == BACKLOG_DAMAGED && dynamic_cast<const DiskError*>(&error) == nullptr;
}

Database::Opened Database::open_any(const Uuid* uuid) const {
    Opened indexed = OpenIndex::open(directory_, uuid);
    if (indexed && uuid != nullptr && indexed->anchor.feed != feed_.kind()) {
        throw CausedError(
            BACKLOG_INVALID, BACKLOG_BTRFS_CAUSE_FEED | BACKLOG_BTRFS_CAUSE_DATABASE,
            fmt::format("{} was built from {}; ask for that feed, or name another directory",
                        directory_.path(),
                        indexed->anchor.has_tree_blocks() ? "the trees" : "the kernel's runs"));
    }
    return indexed;
}

Database::Opened Database::open_finished(const Uuid* uuid) const {
    Opened indexed = open_any(uuid);
    if (!indexed || indexed->anchor.unfinished) {
        throw CausedError(BACKLOG_NOT_FOUND, BACKLOG_BTRFS_CAUSE_NOT_REFRESHED,
                          fmt::format("{} holds no {}index; build it from the volume first",
                                      directory_.path(), indexed ? "finished " : ""));
    }
    return indexed;
}

Database::Opened Database::load(const Uuid* uuid) const {
    try {
        return open_finished(uuid);
    } catch (const Error& error) {
        if (error.status() != BACKLOG_DAMAGED && error.status() != BACKLOG_NOT_FOUND) {
            throw;
        }
    }
    const Descriptor lock = await_lock(directory_, reporter_);
    return open_finished(uuid);
}

bool Database::remove_strays(const OpenIndex* indexed) const {
    return remove_stray_segments(
        *directory_.open_catalog(Access::write),
        indexed != nullptr ? indexed->anchor.segments : std::span<const SegmentInfo>());
}

// A commit that failed, or whose writer died, may show and yet not be durable. Until it is, a power
// cut would bring back the commit before it, which needs the segments that now look like strays.
// Opening the index for writing makes it durable, and deletes the index's own strays.
void Database::recover() const {
    const backlog_status status =
        guard([&] { open(directory_.index_path(), {.flags = BACKLOG_OPEN_WRITE}); });
    if (status != BACKLOG_NOT_FOUND && status != BACKLOG_DAMAGED) {
        check(status);
    }
}

// What is left is only waste, which the next writer deletes.
void Database::tidy(const OpenIndex* indexed) const {
    if (guard([&] { remove_strays(indexed); }) == BACKLOG_OK) {
        directory_.set(Mark::untidy, false);
    }
}

// Runs `work` in the writer's turn, and leaves no file that the last commit does not list.
Database::Opened Database::change(const Uuid* uuid, const std::function<Opened()>& work) const {
    const Descriptor lock = await_lock(directory_, reporter_);
    if (directory_.has(Mark::untidy)) {
        recover();
    }
    directory_.set(Mark::untidy, true);
    try {
        Opened indexed = work();
        tidy(indexed.get());
        return indexed;
    } catch (const std::exception&) {
        // A failed commit may have taken effect, so only the index can say what is a stray.
        static_cast<void>(guard([&] {
            recover();
            tidy(open_any(uuid).get());
        }));
        throw;
    }
}

Database::Opened Database::compact(const Uuid* uuid) const {
    return change(uuid, [&] {
        compact_database(directory_, *open_finished(uuid), reporter_);
        return open_finished(uuid);
    });
}

Database::Opened Database::open_if_level(Disk& disk) const {
    try {
        Opened indexed = open_any(&disk.superblock().uuid);
        if (!indexed || directory_.has(Mark::condemned) || indexed->anchor.is_outdated() ||
            compare(disk, *indexed) != Standing::level) {
            return nullptr;
        }
        // Only the lock tells a running writer from a dead one.
        return directory_.has(Mark::untidy) && directory_.lock(false) ? nullptr
                                                                      : std::move(indexed);
    } catch (const Error& error) {
        if (!is_index_damage(error)) {
            throw;
        }
        return nullptr;
    }
}

Database::Opened Database::refresh(Disk& disk, RefreshReport& report) const {
    report = {};
    Opened indexed = open_if_level(disk);
    if (!indexed) {
        const Uuid uuid = disk.superblock().uuid;
        indexed = change(&uuid, [&] { return refresh_locked(disk, report); });
    }
    if (!directory_.is_temporary()) {
        feed_.acknowledge({disk, mount_, directory_, reporter_, indexed.get()});
    }
    return indexed;
}

Database::Opened Database::refresh_locked(Disk& disk, RefreshReport& report) const {
    const Uuid uuid = disk.superblock().uuid;
    const auto update = [&](const OpenIndex* from, bool destroys) {
        const std::optional<RefreshReport> done =
            feed_.run({disk, mount_, directory_, reporter_, from, destroys});
        report = done.value_or(RefreshReport{});
        return done.has_value();
    };
    std::string why;
    bool damaged = false;
    disk.reload_superblock();
    try {
        Opened indexed = open_any(&uuid);
        if (!indexed) {
            // Without its manifest the index looks absent, and may still have other files.
            damaged = true;
            if (remove_strays(nullptr)) {
                why = "it is incomplete";
            }
        } else if (directory_.has(Mark::condemned)) {
            damaged = true;
            why = "it was found to be damaged";
        } else if (indexed->anchor.is_outdated()) {
            why = "an earlier release made it, and this one keeps more facts";
        } else {
            remove_strays(indexed.get());
            const Standing standing = compare(disk, *indexed);
            if (standing == Standing::level) {
                return indexed;
            }
            if (standing == Standing::behind && update(indexed.get(), false)) {
                return open_finished(&uuid);
            }
            damaged = indexed->anchor.unfinished;
            why = standing == Standing::ahead
                      ? fmt::format("it describes generation {}, and the volume is back at {}",
                                    indexed->anchor.generation, disk.superblock().generation)
                      : "it describes another copy of the volume";
        }
    } catch (const Error& error) {
        if (!is_index_damage(error)) {
            throw;
        }
        damaged = true;
        why = directory_.readable(error.what());
    }
    if (!why.empty()) {
        reporter_.notice(fmt::format("rebuilding the index in {}: {}", directory_.path(), why));
    }
    if (damaged) {
        remove_strays(nullptr);
    }
    update(nullptr, damaged);
    directory_.set(Mark::condemned, false);
    return open_finished(&uuid);
}

}  // namespace backlog::btrfs
