// Decides between answering as is, refreshing and rebuilding.
#include "btrfs/feed/keeper.h"

#include "btrfs/feed/kernel/import.h"
#include "btrfs/feed/trees/lineage.h"

#include <fmt/core.h>
#include <unistd.h>

namespace backlog::btrfs {

using Mark = DatabaseDirectory::Mark;

namespace {

// The kernel's runs have no summaries, and nothing else has changed between the formats.
bool is_outdated(const View& view) {
    return view.anchor.format < format_version && view.anchor.feed == Feed::trees;
}

}  // namespace

bool is_index_damage(const Error& error) {
    return error.status() == BACKLOG_DAMAGED && dynamic_cast<const DiskError*>(&error) == nullptr;
}

std::unique_ptr<View> Keeper::open_view(const Uuid* uuid) const {
    std::unique_ptr<View> view = View::open(directory_, uuid);
    if (view && uuid != nullptr && view->anchor.feed != feed_) {
        throw Error(BACKLOG_INVALID,
                    fmt::format("{} was built with --feed {}; give that option, or name another "
                                "directory (--db)",
                                directory_.path(), feed_ == Feed::trees ? "kernel" : "trees"));
    }
    return view;
}

std::unique_ptr<View> Keeper::require_view(const Uuid* uuid) const {
    std::unique_ptr<View> view = open_view(uuid);
    if (!view) {
        throw Error(BACKLOG_NOT_FOUND,
                    fmt::format("{} holds no index; build one from the volume first, with "
                                "`backref-query index`",
                                directory_.path()));
    }
    return view;
}

std::unique_ptr<View> Keeper::load(const Uuid* uuid) const {
    try {
        return require_view(uuid);
    } catch (const Error& error) {
        if (error.status() != BACKLOG_DAMAGED && error.status() != BACKLOG_NOT_FOUND) {
            throw;
        }
    }
    const Descriptor lock = directory_.lock(true);
    return require_view(uuid);
}

void Keeper::remove_strays(const View* view) const {
    const std::string catalog = directory_.catalog_path();
    for (const std::string& name : stray_segments(
             catalog, view != nullptr ? view->anchor.segments : std::span<const SegmentInfo>())) {
        ::unlink(fmt::format("{}/{}", catalog, name).c_str());
    }
}

void Keeper::tidy(const View* view, bool recover_index) const {
    remove_strays(view);
    // Opening the index for writing deletes its own strays.
    if (!recover_index || view == nullptr ||
        guard([&] { open(directory_.index_path(), {.flags = BACKLOG_OPEN_WRITE}); }) ==
            BACKLOG_OK) {
        directory_.set(Mark::untidy, false);
    }
}

// Runs `work` in the writer's turn, and leaves no file that the last commit does not list.
std::unique_ptr<View> Keeper::change(const Uuid* uuid,
                                     const std::function<std::unique_ptr<View>()>& work) const {
    Descriptor lock = directory_.lock(false);
    if (!lock) {
        reporter_.progress("waiting for another refresh", 0, 0);
        lock = directory_.lock(true);
    }
    const bool last_writer_died = directory_.has(Mark::untidy);
    directory_.set(Mark::untidy, true);
    try {
        std::unique_ptr<View> view = work();
        tidy(view.get(), last_writer_died);
        return view;
    } catch (const std::exception&) {
        // A failed commit may have taken effect, so only the index can say what is a stray.
        static_cast<void>(guard([&] { tidy(open_view(uuid).get(), true); }));
        throw;
    }
}

std::unique_ptr<View> Keeper::compact(const Uuid* uuid) const {
    return change(uuid, [&] {
        compact_index(directory_, *require_view(uuid), reporter_);
        return require_view(uuid);
    });
}

std::unique_ptr<View> Keeper::view_if_level(Disk& disk) const {
    try {
        std::unique_ptr<View> view = open_view(&disk.superblock().uuid);
        if (!view || directory_.has(Mark::condemned) || is_outdated(*view) ||
            compare(disk, *view) != Standing::level) {
            return nullptr;
        }
        // Only the lock tells a running writer from a dead one.
        return directory_.has(Mark::untidy) && directory_.lock(false) ? nullptr : std::move(view);
    } catch (const Error& error) {
        if (!is_index_damage(error)) {
            throw;
        }
        return nullptr;
    }
}

std::unique_ptr<View> Keeper::refresh(Disk& disk, RefreshReport& report) const {
    report = {};
    if (std::unique_ptr<View> view = view_if_level(disk)) {
        return view;
    }
    const Uuid uuid = disk.superblock().uuid;
    return change(&uuid, [&] { return refresh_locked(disk, report); });
}

std::unique_ptr<View> Keeper::refresh_locked(Disk& disk, RefreshReport& report) const {
    const Uuid uuid = disk.superblock().uuid;
    const auto update = [&](const Start& start) {
        const std::optional<RefreshReport> done =
            feed_ == Feed::kernel ? kernel::import_runs(disk, directory_, start, reporter_)
                                  : update_index(disk, directory_, start, reporter_);
        report = done.value_or(RefreshReport{});
        return done.has_value();
    };
    std::string why;
    bool damaged = false;
    disk.reload_superblock();
    try {
        std::unique_ptr<View> view = open_view(&uuid);
        if (!view) {
            // Without its manifest the index looks absent, and may still have other files.
            damaged = true;
            if (!stray_segments(directory_.catalog_path(), {}).empty()) {
                why = "it is incomplete";
            }
        } else if (directory_.has(Mark::condemned)) {
            damaged = true;
            why = "it was found to be damaged";
        } else if (is_outdated(*view)) {
            why = "an earlier release made it, and this one keeps more facts";
        } else {
            remove_strays(view.get());
            const Standing standing = compare(disk, *view);
            if (standing == Standing::level) {
                return view;
            }
            if (standing == Standing::behind && update({view.get()})) {
                return require_view(&uuid);
            }
            why = standing == Standing::ahead
                      ? fmt::format("it describes generation {}, and the volume is back at {}",
                                    view->anchor.generation, disk.superblock().generation)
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
    update({.damaged = damaged});
    directory_.set(Mark::condemned, false);
    return require_view(&uuid);
}

}  // namespace backlog::btrfs
