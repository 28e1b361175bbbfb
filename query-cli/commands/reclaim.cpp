// `reclaim`: what deleting subvolumes would free, and which must go. It prints commands, and never
// runs one.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "query-cli/deletions.h"
#include "query-cli/output/folding.h"
#include "query-cli/output/streams.h"
#include "query-cli/source.h"
#include "query-cli/space.h"
#include "support/numbers.h"

namespace backlog::cli {
namespace {

using support::human_size;

Exit measure_named(backlog_btrfs* volume, const Arguments& arguments) {
    std::set<uint32_t> named;
    for (const std::string& name : arguments.operands) {
        const backlog_btrfs_subvolume* subvolume = nullptr;
        check(backlog_btrfs_find_subvolume(volume, name.c_str(), &subvolume));
        named.insert(subvolume->holder);
    }
    const std::vector<uint32_t> holders(named.begin(), named.end());
    const auto space = planned<backlog_space>(backlog_btrfs_measure_space, volume);
    backlog_amount freed{};
    check(backlog_reclaim(space.get(), holders.data(), holders.size(), &freed));
    print_summary(arguments.format(), {{{"subvolumes"}, holders.size()},
                                       {{"data", Type::size}, freed.data},
                                       {{"metadata", Type::size}, freed.metadata},
                                       {{"total", Type::size}, total_of(freed)},
                                       {{"raw_data", Type::size}, freed.raw_data},
                                       {{"raw_metadata", Type::size}, freed.raw_metadata},
                                       {{"raw_total", Type::size}, raw_total_of(freed)}});
    return Exit::done;
}

Exit propose(backlog_btrfs* volume, Format format, uint64_t need) {
    const Deletions deletions(volume);
    deletions.warn_if_unconfirmed();
    const std::span<const uint32_t> candidates = deletions.oldest_first();
    const auto space = planned<backlog_space>(backlog_btrfs_measure_space, volume);
    std::vector<backlog_amount> freed(candidates.size());
    size_t enough = 0;
    check(backlog_reclaim_in_order(space.get(), candidates.data(), candidates.size(), need,
                                   freed.data(), &enough));
    const bool met = enough != SIZE_MAX;
    const size_t count = std::min(enough, candidates.size());

    const auto rows = open_rows(format, {{"subvolume"},
                                         {"data", Type::size},
                                         {"metadata", Type::size},
                                         {"total", Type::size},
                                         {"raw_total", Type::size},
                                         {"subvolume_path", Type::name},
                                         {"command", Type::text, Shown::in_machine_formats}});
    for (size_t at = 0; at < count; ++at) {
        const backlog_btrfs_subvolume& next = *backlog_btrfs_subvolume_of(volume, candidates[at]);
        const std::string command = deletions.command(next.holder);
        rows->row({next.id, freed[at].data, freed[at].metadata, total_of(freed[at]),
                   raw_total_of(freed[at]), next.path, met ? Value(command) : nullptr});
    }
    rows->finish();
    deletions.remark_on_spared(format);
    const std::string most = human_size(count == 0 ? 0 : total_of(freed[count - 1]));
    if (!met) {
        notice(
            fmt::format("{} cannot be freed: deleting the {} that may go frees {}; 'usage "
                        "--files' shows what holds the rest",
                        human_size(need), counted(count, "snapshot"), most));
        return Exit::negative;
    }
    if (format == Format::table) {
        remark(format, fmt::format("Each row counts those above it. Deleting {} frees {}:",
                                   counted(count, "snapshot"), most));
        deletions.print_commands(candidates.first(count));
    }
    return Exit::done;
}

void advise_on_paths(const backlog_sharing& sharing, const Deletions& deletions,
                     std::span<const uint32_t> deletable) {
    backlog_amount freed{};
    check(backlog_reclaim(sharing.space, deletable.data(), deletable.size(), &freed));
    remark(Format::table, fmt::format("All versions hold {}.", human_size(sharing.size)));
    const bool kept = freed.data < sharing.size;
    if (kept) {
        print_line(
            fmt::format("The spared subvolumes keep {} of that, until the files are deleted there.",
                        human_size(sharing.size - freed.data)));
    }
    if (!deletable.empty()) {
        const std::string snapshots = counted(deletable.size(), "snapshot");
        print_line(kept
                       ? fmt::format("{} must go as well. Until then, deleting them frees only {}:",
                                     snapshots, human_size(freed.data))
                       : fmt::format("Deleting {} frees all of it:", snapshots));
        deletions.print_commands(deletable);
    }
}

Exit trace_paths(backlog_btrfs* volume, Format format, const std::vector<std::string>& paths) {
    const auto sharing = MeasuredPaths(volume, paths, BACKLOG_BTRFS_ALL_VERSIONS).sharing;
    const Deletions deletions(volume);
    deletions.warn_if_unconfirmed();
    const auto rows = open_rows(format, {{"subvolume"},
                                         {"held", Type::size},
                                         {"raw_held", Type::size},
                                         {"subvolume_path", Type::name},
                                         {"read_only", Type::flag, Shown::in_machine_formats},
                                         {"spared", Type::text},
                                         {"command", Type::text, Shown::in_machine_formats}});
    std::vector<uint32_t> deletable;
    for (const uint32_t holder : holders_by_id(volume)) {
        const backlog_amount& held = sharing->space->usage[holder].referenced;
        if (held.data == 0) {
            continue;
        }
        const backlog_btrfs_subvolume& subvolume = *backlog_btrfs_subvolume_of(volume, holder);
        const uint32_t spared = deletions.spared(holder);
        const std::string command = deletions.command(holder);
        rows->row({subvolume.id, held.data, held.raw_data,
                   format == Format::table ? subvolume_name(subvolume) : subvolume.path,
                   is_read_only(subvolume), spared != 0 ? Value(why_spared(spared)) : nullptr,
                   spared == 0 ? Value(command) : nullptr});
        if (spared == 0) {
            deletable.push_back(holder);
        }
    }
    rows->finish();
    if (format == Format::table) {
        advise_on_paths(*sharing, deletions, deletable);
    }
    return Exit::done;
}

Exit run_reclaim(const Arguments& arguments) {
    const std::optional<uint64_t> need = arguments.number("--need");
    const std::array forms{!arguments.operands.empty(), need.has_value(), arguments.has("--path")};
    if (std::ranges::count(forms, true) != 1) {
        refuse("reclaim takes one of SUBVOLUME..., --need SIZE and --path PATH");
    }
    const Source source(arguments);
    if (need) {
        return propose(source.volume(), arguments.format(), *need);
    }
    if (arguments.has("--path")) {
        return trace_paths(source.volume(), arguments.format(), arguments.values("--path"));
    }
    return measure_named(source.volume(), arguments);
}

}  // namespace

Command reclaim_command() {
    return {
        .name = "reclaim",
        .operands = "[SUBVOLUME...]",
        .summary = "Say what deleting snapshots would free, or which must go",
        .description =
            "Gives the exact data and metadata that deleting all the subvolumes named would free. "
            "A SUBVOLUME is an id or a path. Nothing is ever deleted: the options print commands "
            "for you to run. They spare writable and mounted subvolumes, the default one, and the "
            "newest one received from each source.",
        .options = {{"--need", "SIZE",
                     "Propose the oldest snapshots that free SIZE. Exit with 1 if all do not."},
                    {"--path", "PATH",
                     "List what must go to free a file or directory, even a deleted one. May be "
                     "repeated.",
                     true}},
        .examples = {{"Find the snapshots to delete for 20 GiB", "/home --need 20G"},
                     {"See what deleting three snapshots frees", "/home 301 302 305"},
                     {"See what still holds a deleted file", "/home --path /home/old.iso"}},
        .run = run_reclaim,
    };
}

}  // namespace backlog::cli
