// `usage`: the space of each subvolume, or of each file and directory across all snapshots.
#include <fmt/core.h>

#include "query-cli/output/folding.h"
#include "query-cli/source.h"
#include "query-cli/space.h"
#include "support/numbers.h"

namespace backlog::cli {
namespace {

using support::human_size;

void list_subvolumes(backlog_btrfs* volume, Format format) {
    constexpr Shown machine = Shown::in_machine_formats;
    const auto space = planned<backlog_space>(backlog_btrfs_measure_space, volume);
    const auto rows = open_rows(format, {{"subvolume"},
                                         {"subvolume_path", Type::name, machine},
                                         {"read_only", Type::flag, machine},
                                         {"referenced", Type::size},
                                         {"exclusive", Type::size},
                                         {"referenced_data", Type::size, machine},
                                         {"referenced_metadata", Type::size, machine},
                                         {"exclusive_data", Type::size, machine},
                                         {"exclusive_metadata", Type::size, machine},
                                         {"raw_referenced", Type::size},
                                         {"raw_exclusive", Type::size},
                                         {"path", Type::name, Shown::in_tables}});
    for (const uint32_t holder : holders_by_id(volume)) {
        const backlog_btrfs_subvolume& subvolume = *backlog_btrfs_subvolume_of(volume, holder);
        const auto& [referenced, exclusive] = space->usage[holder];
        rows->row({subvolume.id, subvolume.path, is_read_only(subvolume), total_of(referenced),
                   total_of(exclusive), referenced.data, referenced.metadata, exclusive.data,
                   exclusive.metadata, raw_total_of(referenced), raw_total_of(exclusive),
                   subvolume_name(subvolume)});
    }
    rows->finish();
    if (format == Format::table) {
        remark(format, fmt::format("Together: {} of data and {} of metadata, {} on the devices.",
                                   human_size(space->total.data), human_size(space->total.metadata),
                                   human_size(raw_total_of(space->total))));
    }
}

void list_paths(backlog_btrfs* volume, Format format, Limit limit) {
    const auto ranking =
        planned<backlog_btrfs_ranking, FreeBtrfs>(backlog_btrfs_rank_paths, volume);
    const auto rows = open_rows(format, {{"path", Type::name, Shown::in_machine_formats},
                                         {"kind", Type::text, Shown::in_machine_formats},
                                         {"deleted", Type::flag, Shown::in_machine_formats},
                                         {"size", Type::size},
                                         {"exclusive", Type::size},
                                         {"snapshots_only", Type::size},
                                         {"raw_size", Type::size},
                                         {"path", Type::name, Shown::in_tables}});
    for (const backlog_btrfs_path_space& entry : limit.of(ranking->paths, ranking->count)) {
        const bool directory = entry.directory != 0;
        const bool deleted = entry.deleted != 0;
        rows->row(
            {entry.path, directory ? "directory" : "file", directory ? Value(nullptr) : deleted,
             entry.size, entry.exclusive, entry.size - entry.live, entry.raw_size,
             fmt::format("{}{}{}", entry.path, directory ? "/" : "", deleted ? " (deleted)" : "")});
    }
    rows->finish();
    limit.remark_on_rest();
    if (format == Format::table) {
        remark(format,
               fmt::format("Files hold {}, of which snapshots alone keep {}.",
                           human_size(ranking->size), human_size(ranking->size - ranking->live)));
    }
}

Exit run_usage(const Arguments& arguments) {
    if (arguments.has("--limit") && !arguments.has("--files")) {
        refuse("--limit applies to the ranking of --files; add that, or leave it out");
    }
    const Limit limit(arguments);
    const Source source(arguments);
    if (arguments.has("--files")) {
        list_paths(source.volume(), arguments.format(), limit);
    } else {
        list_subvolumes(source.volume(), arguments.format());
    }
    return Exit::done;
}

}  // namespace

Command usage_command() {
    return {
        .name = "usage",
        .summary = "Show the space of each subvolume, or of each file in all snapshots",
        .description =
            "REFERENCED is the data and metadata that a subvolume holds, and EXCLUSIVE what "
            "deleting it alone would free, as qgroups count them. Quotas need not be on. RAW is "
            "the same on the devices, with copies and parity. Exclusive sizes do not add up: ask "
            "'reclaim' about several subvolumes.\n\n"
            "With --files, SIZE is the data at a path in all its versions, and EXCLUSIVE the part "
            "that no other path holds.",
        .options = {{"--files", "", "Rank files and directories, deleted ones among them."},
                    limit_option},
        .examples = {{"See how much each snapshot holds", "/home"},
                     {"Find what takes the space, in any snapshot", "/home --files"}},
        .run = run_usage,
    };
}

}  // namespace backlog::cli
