// Chooses the two subvolumes to compare, and ranks their differences.
#include "btrfs/view/changes.h"
#include "btrfs/view/handle.h"
#include "btrfs/view/locate.h"
#include "btrfs/view/path_ranking.h"
#include "btrfs/view/path_text.h"
#include "btrfs/view/subvolumes.h"

#include <fmt/core.h>

namespace backlog::btrfs {
namespace {

struct RankedChanges : backlog_btrfs_changes {
    std::unique_ptr<Changes> found;
    std::string place;
    std::vector<PathTree::Id> rows;

    // What the last call has lent.
    std::string path;
    std::string old_path;
};

// A subvolume, or a directory that has just one in it, as snapper's numbered ones have.
uint32_t find_whole(Volume& volume, const std::string& name) {
    std::vector<uint32_t> inside;
    guard([&] {
        const std::string place = locate(volume, name).whole;
        for (const Subvolume& each : volume.subvolumes()) {
            if (place == each.path || is_within(each.path, place)) {
                inside.push_back(each.holder);
            }
        }
    });
    try {
        return find_subvolume(volume.subvolumes(), volume.mount(), name).holder;
    } catch (const Error& error) {
        if (error.status() != BACKLOG_NOT_FOUND || inside.size() != 1) {
            throw;
        }
        return inside[0];
    }
}

// A subvolume, or a path in one.
Location find_place(Volume& volume, const char* name) {
    if (name == nullptr) {
        require(volume.mount() != nullptr,
                "name a subvolume: only a path in a mount says which one is meant");
        return locate(volume, volume.source_path().starts_with("/dev/") ? volume.mount()->path()
                                                                        : volume.source_path());
    }
    try {
        return {find_subvolume(volume.subvolumes(), volume.mount(), name).holder};
    } catch (const Error& error) {
        if (error.status() == BACKLOG_NOT_FOUND) {
            if (Location place = locate(volume, name); place.entry || name[0] == '/') {
                return place;
            }
        }
        throw;
    }
}

// A directory of backups was most likely meant to stand for one of them.
std::string newest_within(const Families& families, const std::string& directory) {
    std::string example;
    for (const uint32_t holder : oldest_first(families.all)) {
        const Subvolume& each = families.all[holder];
        if (!directory.empty() && is_snapshot(each) && is_within(each.path, directory)) {
            example = fmt::format(", such as {}", each.path);
        }
    }
    return example;
}

uint32_t snapshot_before(const Families& families, const Location& place, int64_t created_by) {
    const Subvolume& later = families.all[place.holder];
    const Spans history = families.history(later.holder);
    const Subvolume* oldest = nullptr;
    const Subvolume* chosen = nullptr;
    for (const uint32_t holder : oldest_first(families.all)) {
        const Subvolume& each = families.all[holder];
        if (is_snapshot(each) && contains(history, holder) &&
            (!is_snapshot(later) || age_of(each) < age_of(later))) {
            oldest = oldest != nullptr ? oldest : &each;
            chosen = created_by == 0 || each.created_time <= created_by ? &each : chosen;
        }
    }
    const char* name = *later.path != '\0' ? later.path : "the top level";
    if (oldest == nullptr) {
        throw Error(BACKLOG_NOT_FOUND,
                    fmt::format("{} has no earlier snapshot to compare it with; name a subvolume "
                                "that has one{}, or two subvolumes",
                                name, newest_within(families, place.whole)));
    }
    if (chosen == nullptr) {
        throw Error(BACKLOG_NOT_FOUND,
                    fmt::format("no snapshot of {} is that old: the oldest is {}, made {}", name,
                                oldest->path, time_text(oldest->created_time)));
    }
    return chosen->holder;
}

// A path within the subvolumes, or else one that lies in either of them.
std::string find_within(Volume& volume, std::array<uint32_t, 2> holders, const std::string& name) {
    const auto is_there = [&](const std::string& path) {
        return std::ranges::any_of(holders, [&](uint32_t holder) {
            return volume.tree(holder).resolve(path).has_value();
        });
    };
    std::optional<Location> place;
    guard([&] { place = locate(volume, name); });
    const bool is_located =
        place && std::ranges::count(holders, place->holder) > 0 && is_there(place->path);
    if (is_there(tidy_path(name)) && !(is_located && (name[0] == '/' || name[0] == '.'))) {
        return tidy_path(name);
    }
    if (!is_located) {
        throw Error(BACKLOG_NOT_FOUND,
                    fmt::format("neither subvolume has {}; give a path within them, such as "
                                "var/log. A subvolume inside them is compared on its own",
                                name));
    }
    return place->path;
}

void rank_changes(RankedChanges& result, const backlog_btrfs_cut& cut) {
    const PathTree& paths = result.found->paths;
    // What was a file may now be a directory.
    for (const bool is_directory : {true, false}) {
        const std::optional<PathTree::Id> from = paths.find(result.place, is_directory);
        if (!from || (*from == PathTree::top && !is_directory)) {
            continue;
        }
        std::vector<PathTree::Id> rows;
        backlog_btrfs_cut rest = cut;
        rest.limit -= result.rows.size();
        result.total += rank_nodes(paths, *from, rest, Ranked::present, rows);
        result.rows.insert(result.rows.end(), rows.begin(), rows.end());
        result.added += paths[*from].sizes.live;
        result.removed += paths[*from].sizes.size - paths[*from].sizes.live;
        paths.walk(*from, SIZE_MAX, [&](PathTree::Id node, size_t) {
            const auto change = result.found->by_node.find(node);
            if (change != result.found->by_node.end() && !paths[node].is_directory) {
                ++result.files[change->second.kind];
            }
        });
    }
    result.count = result.rows.size();
}

std::unique_ptr<RankedChanges> compare(Volume& volume, const backlog_btrfs_comparison& asked) {
    if (volume.indexed().anchor.is_outdated()) {
        throw CausedError(BACKLOG_UNSUPPORTED, BACKLOG_BTRFS_CAUSE_NOT_REFRESHED,
                          "the index of an earlier release lacks what a comparison needs");
    }
    const Families families(volume);
    auto result = std::make_unique<RankedChanges>();
    if (asked.old_subvolume != nullptr) {
        const auto holder_of = [&](const char* name) {
            return find_whole(volume, &required(name, "name"));
        };
        result->old_holder = holder_of(asked.old_subvolume);
        result->new_holder = holder_of(asked.new_subvolume);
    } else {
        require(asked.path == nullptr || guard([&] {
                                             std::ignore = find_subvolume(
                                                 families.all, volume.mount(), asked.path);
                                         }) != BACKLOG_OK,
                "an age takes the place of the old subvolume, so name only the new one");
        const Location place = find_place(volume, asked.new_subvolume);
        result->new_holder = place.holder;
        result->old_holder = snapshot_before(families, place, asked.created_by);
        result->place = place.path;
    }
    if (asked.path != nullptr) {
        result->place = find_within(volume, {result->old_holder, result->new_holder}, asked.path);
    }
    result->within = result->place.empty() ? nullptr : result->place.c_str();
    result->found =
        std::make_unique<Changes>(volume, families, result->old_holder, result->new_holder);
    rank_changes(*result, asked.cut);
    return result;
}

backlog_btrfs_change spell_change(RankedChanges& changes, PathTree::Id id) {
    const Changes& found = *changes.found;
    const auto own = found.by_node.find(id);
    const Changes::Change change = own != found.by_node.end() ? own->second : Changes::Change{};
    changes.path = found.paths.path(id);
    changes.old_path = change.former ? found.old_paths.path(*change.former) : changes.path;
    const bool has_moved = changes.old_path != changes.path || change.kind == BACKLOG_BTRFS_RENAMED;
    const PathTree::Node& node = found.paths[id];
    return {changes.path.c_str(), has_moved ? changes.old_path.c_str() : nullptr,
            change.kind,          node.is_directory,
            node.sizes.live,      node.sizes.size - node.sizes.live};
}

}  // namespace
}  // namespace backlog::btrfs

using namespace backlog;
using namespace backlog::btrfs;

backlog_status backlog_btrfs_compare(backlog_btrfs* volume,
                                     const backlog_btrfs_comparison* comparison,
                                     backlog_btrfs_changes** changes) {
    return serve_result(volume, changes,
                        [&] { return compare(*volume, sized(comparison, "comparison")); });
}

backlog_status backlog_btrfs_get_change(backlog_btrfs_changes* changes, size_t rank,
                                        backlog_btrfs_change* change) {
    return guard([&] {
        auto& own = static_cast<RankedChanges&>(required(changes, "changes"));
        require(rank < own.count, "there are fewer changes");
        required(change, "change") = spell_change(own, own.rows[rank]);
    });
}

void backlog_btrfs_changes_free(backlog_btrfs_changes* changes) {
    delete static_cast<RankedChanges*>(changes);
}
