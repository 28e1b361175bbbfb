// `usage`: the space of each subvolume, or of each file and directory across all snapshots.
#include <fmt/core.h>

#include <algorithm>

#include "commands/common/source.h"
#include "commands/common/space.h"
#include "commands/rows/folding.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

using support::human_size;

// Empty if it has none.
std::string uuid_or_empty(std::span<const uint8_t, BACKLOG_BTRFS_UUID_BYTES> uuid) {
    return std::ranges::count(uuid, 0) == std::ssize(uuid) ? "" : uuid_text(uuid);
}

std::string_view role_name(const backlog_btrfs_subvolume& subvolume) {
    if (subvolume.role == BACKLOG_BTRFS_ROLE_CLONE) {
        return "clone";
    }
    return is_snapshot(subvolume) ? "snapshot" : "live";
}

// Those at or under PATH, in the order of --sort.
std::vector<uint32_t> choose_subvolumes(backlog_btrfs* volume, const Arguments& arguments,
                                        const backlog_space& space) {
    std::vector<uint32_t> holders = holders_by_id(volume);
    if (!arguments.operands.empty()) {
        const std::string& path = arguments.operands[0];
        holders = subvolumes_at(volume, path);
        if (holders.empty()) {
            refuse(fmt::format("no subvolume lies at or under {}; add --files for the files there",
                               path));
        }
    }
    const std::optional<std::string> sort = arguments.value("--sort");
    const auto order = [&](uint32_t holder) {
        const auto& [referenced, exclusive] = space.usage[holder];
        const uint64_t figure = sort == "exclusive"  ? total_of(exclusive)
                                : sort == "raw_size" ? raw_total_of(referenced)
                                                     : total_of(referenced);
        return sort == "path"
                   ? std::pair(uint64_t{0},
                               std::string_view(backlog_btrfs_subvolume_of(volume, holder)->path))
                   : std::pair(~figure, std::string_view());
    };
    if (sort) {
        std::ranges::stable_sort(holders, {}, order);
    }
    return holders;
}

void list_subvolumes(const Source& source, const Arguments& arguments) {
    backlog_btrfs* volume = source.volume();
    const Format format = arguments.format();
    const auto space = planned<backlog_space>(backlog_btrfs_measure_space, volume);
    std::vector<uint32_t> leaders(space->holder_count);
    check(backlog_btrfs_find_families(volume, leaders.data()));
    const std::vector<uint32_t> holders = choose_subvolumes(volume, arguments, *space);
    Rows<rows::Subvolume> out(
        format,
        {.in_table = {"subvolume", "referenced", "exclusive", "raw_referenced", "raw_exclusive"},
         .label = "path",
         .metrics = {uuid_text(source.summary().uuid),
                     {"subvolume", "subvolume_path", "role"},
                     {{"referenced", "backlog_subvolume_referenced_bytes",
                       "Data and metadata that the subvolume holds."},
                      {"exclusive", "backlog_subvolume_exclusive_bytes",
                       "What deleting only this subvolume would free."},
                      {"created", "backlog_subvolume_created_timestamp_seconds",
                       "When the subvolume was made or received."}}}});
    // A list of subvolumes is whole unless a limit is asked for.
    Limit limit(arguments, arguments.has("--sort"));
    for (const uint32_t holder :
         arguments.has("--limit") ? limit.of(holders.data(), holders.size()) : holders) {
        const backlog_btrfs_subvolume& subvolume = *backlog_btrfs_subvolume_of(volume, holder);
        const auto& [referenced, exclusive] = space->usage[holder];
        out.write({.subvolume = subvolume.id,
                   .subvolume_path = subvolume.path,
                   .read_only = is_read_only(subvolume),
                   .referenced = total_of(referenced),
                   .exclusive = total_of(exclusive),
                   .referenced_data = referenced.data,
                   .referenced_metadata = referenced.metadata,
                   .exclusive_data = exclusive.data,
                   .exclusive_metadata = exclusive.metadata,
                   .raw_referenced = raw_total_of(referenced),
                   .raw_exclusive = raw_total_of(exclusive),
                   .created = format == Format::prometheus && subvolume.created_time != 0
                                  ? Value(subvolume.created_time)
                                  : unless_empty(time_text(subvolume.created_time)),
                   .uuid = unless_empty(uuid_or_empty(subvolume.uuid)),
                   .received_uuid = unless_empty(uuid_or_empty(subvolume.received_uuid)),
                   .origin = backlog_btrfs_subvolume_of(volume, leaders[holder])->id,
                   .role = role_name(subvolume)},
                  subvolume_name(subvolume));
    }
    out.finish();
    limit.remark_on_rest();
    if (format == Format::table && arguments.operands.empty()) {
        remark(format, fmt::format("Together: {} of data and {} of metadata, {} on the devices.",
                                   human_size(space->total.data), human_size(space->total.metadata),
                                   human_size(raw_total_of(space->total))));
        if (source.is_a_place()) {
            remark(format, fmt::format("This is the whole volume. For the subvolumes in {} alone, "
                                       "name it a second time.",
                                       arguments.source));
        }
    } else if (format != Format::prometheus && !arguments.operands.empty()) {
        const backlog_amount freed = freed_by(*space, holders);
        remark(format, fmt::format("Together, and with nothing else holding it: {} of data and {} "
                                   "of metadata, {} on the devices.",
                                   human_size(freed.data), human_size(freed.metadata),
                                   human_size(raw_total_of(freed))));
    }
}

void list_paths(const Source& source, const Arguments& arguments, const backlog_btrfs_cut& cut) {
    const Format format = arguments.format();
    const MeasuredTree tree(source.volume(),
                            arguments.operands.empty() ? nullptr : arguments.operands[0].c_str());
    Rows<rows::PathUsage> out(
        format,
        {.in_table = {"size", "share", "exclusive", "snapshots_only", "raw_size"},
         .label = "path",
         .metrics = {uuid_text(source.summary().uuid),
                     {"path", "kind"},
                     {{"size", "backlog_path_bytes", "Data at the path, in all snapshots."},
                      {"share", "backlog_path_share_bytes",
                       "The same, with each extent split among the paths that hold it."},
                      {"exclusive", "backlog_path_exclusive_bytes", "What no other path holds."},
                      {"snapshots_only", "backlog_path_snapshots_only_bytes",
                       "What only snapshots hold."}}}});
    size_t total = 0;
    for (const uint32_t id : tree.rank(tree->focus, cut, &total)) {
        const backlog_btrfs_node node = tree[id];
        const std::string path = tree.path(id);
        const bool directory = node.directory != 0;
        const bool deleted = node.deleted != 0;
        out.write({path, directory ? "directory" : "file", directory ? Value(nullptr) : deleted,
                   node.size, node.exclusive, node.size - node.live, node.raw_size, node.share},
                  fmt::format("{}{}{}", path, directory ? "/" : "", deleted ? " (deleted)" : ""));
    }
    out.finish();
    Limit limit(arguments);
    limit.of(total);
    limit.remark_on_rest();
    if (format == Format::table) {
        const backlog_btrfs_node all = tree[tree->focus];
        remark(format, fmt::format("Files {} hold {}, of which snapshots alone keep {}.",
                                   tree->within != nullptr ? fmt::format("in {}", tree->within)
                                                           : "on the whole volume",
                                   human_size(all.size), human_size(all.size - all.live)));
    }
}

Exit run_usage(const Arguments& arguments) {
    const std::optional<std::string> sort = arguments.value("--sort");
    if (arguments.has("--depth") && !arguments.has("--files")) {
        refuse("--depth applies to the ranking of --files; add that, or leave it out");
    }
    if ((sort == "share" || sort == "snapshots_only") && !arguments.has("--files")) {
        refuse(fmt::format("only files have a field {}; add --files", *sort));
    }
    const backlog_btrfs_cut cut = cut_of(arguments);
    const Source source(arguments);
    std::ignore = source.paths(arguments);
    if (arguments.has("--files")) {
        list_paths(source, arguments, cut);
    } else {
        list_subvolumes(source, arguments);
    }
    return Exit::done;
}

}  // namespace

Command usage_command() {
    return {
        .name = "usage",
        .operands = "[PATH]",
        .summary = "Show the space of each subvolume, or of each file in all snapshots",
        .description =
            "REFERENCED is the data and metadata that a subvolume holds, and EXCLUSIVE what "
            "deleting it alone would free, as qgroups count them. Quotas need not be on. RAW is "
            "the same on the devices, with copies and parity. Exclusive sizes do not add up: ask "
            "'reclaim' about several subvolumes. A PATH limits the list to the subvolumes "
            "there.\n\n"
            "With --files, SIZE is the data at a path in all its versions, and EXCLUSIVE the part "
            "that no other path holds. SHARE splits each extent equally among its paths, so shares "
            "add up. A PATH, or a SOURCE below its mount point, limits the ranking to what lies "
            "there.",
        .options = {{"--files", "", "Rank files and directories, deleted ones among them."},
                    depth_option,
                    {"--sort", "size|referenced|share|exclusive|snapshots_only|raw_size|path",
                     "The order, with the largest first. A subvolume's size is REFERENCED."},
                    limit_option},
        .examples = {{"See how much each snapshot holds", "/home"},
                     {"List the five that hold most alone", "/home --sort exclusive --limit 5"},
                     {"Find what takes the space, in any snapshot", "/home --files"},
                     {"Look into one directory", "/home /home/ann --files --depth 1 --sort share"}},
        .forms = {{&rows::Subvolume::schema}, {&rows::PathUsage::schema, "--files"}},
        .run = run_usage,
        .has_metrics = true,
    };
}

}  // namespace backlog::commands
