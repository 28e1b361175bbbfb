// `reclaim`: what deleting subvolumes would free, and which must go. It prints commands, and never
// runs one.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "commands/common/deletions.h"
#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/common/space.h"
#include "commands/rows/folding.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

using support::human_size;

// A directory stands for the subvolumes under it. So does the path of a subvolume that is only
// their folder, as snapper's .snapshots is.
std::vector<uint32_t> holders_named(backlog_btrfs* volume, const backlog_space& space,
                                    const std::string& name) {
    const backlog_btrfs_subvolume* subvolume = nullptr;
    const backlog_status status = backlog_btrfs_find_subvolume(volume, name.c_str(), &subvolume);
    if (status == BACKLOG_NOT_FOUND) {
        const Error error(status, backlog_error_message());
        std::vector<uint32_t> inside;
        guard([&] { inside = subvolumes_at(volume, name); });
        return inside.empty() ? throw error : inside;
    }
    check(status);
    const uint32_t holder = subvolume->holder;
    const bool is_parent = std::ranges::count(subvolumes(volume), subvolume->id,
                                              &backlog_btrfs_subvolume::parent_id) > 0;
    if (!is_parent || subvolume->parent_id == 0 || name == std::to_string(subvolume->id)) {
        return {holder};
    }
    if (space.usage[holder].referenced.data > 0) {
        notice(
            fmt::format("the subvolumes in {} do not count, since it has data of its own; name "
                        "them, or their directory",
                        name));
        return {holder};
    }
    return subvolumes_at(volume, name);
}

Exit measure_named(backlog_btrfs* volume, const Arguments& arguments) {
    const auto space = planned<backlog_space>(backlog_btrfs_measure_space, volume);
    std::set<uint32_t> named;
    for (const std::string& name : arguments.operands) {
        std::ranges::copy(holders_named(volume, *space, name), std::inserter(named, named.end()));
    }
    const std::vector<uint32_t> holders(named.begin(), named.end());
    const backlog_amount freed = freed_by(*space, holders);
    print_single(arguments.format(),
                 rows::Freed{holders.size(), freed.data, freed.metadata, total_of(freed),
                             freed.raw_data, freed.raw_metadata, raw_total_of(freed)});
    // A snapshot's number in snapper may well be the id of something else.
    std::vector<backlog_holder_span> by_id;
    for (const uint32_t holder : holders) {
        const std::string id = std::to_string(backlog_btrfs_subvolume_of(volume, holder)->id);
        if (std::ranges::count(arguments.operands, id) > 0) {
            by_id.push_back({holder, holder + 1});
        }
    }
    if (!by_id.empty() && arguments.format() == Format::table) {
        remark(Format::table, fmt::format("Taken as ids, and not as snapper's numbers: {}.",
                                          SubvolumeFolder(volume).describe(by_id)));
    }
    return Exit::done;
}

uint64_t need_of(const Arguments& arguments, uint64_t capacity) {
    return arguments
        .parsed("--need",
                [&](std::string_view text) { return support::parse_share(text, capacity); })
        .value_or(0);
}

Exit propose(backlog_btrfs* volume, const Arguments& arguments, const Rules& rules) {
    const Format format = arguments.format();
    const Deletions deletions(volume, rules);
    const uint64_t need = need_of(arguments, deletions->capacity);
    const auto space = planned<backlog_space>(backlog_btrfs_measure_space, volume);
    const std::vector<uint32_t> chosen = choose(*space, deletions.offers(), need, rules.order);
    std::vector<backlog_amount> freed(chosen.size());
    check(backlog_reclaim_in_order(space.get(), chosen.data(), chosen.size(), need, freed.data(),
                                   nullptr));
    const uint64_t total = freed.empty() ? 0 : total_of(freed.back());

    Rows<rows::Deletion> out(
        format, {{"subvolume", "data", "metadata", "total", "raw_total", "subvolume_path"}});
    for (size_t at = 0; at < chosen.size(); ++at) {
        const backlog_btrfs_subvolume& next = *backlog_btrfs_subvolume_of(volume, chosen[at]);
        out.write({next.id, freed[at].data, freed[at].metadata, total_of(freed[at]),
                   raw_total_of(freed[at]), next.path,
                   total >= need ? deletions.fate(next.holder).command : nullptr});
    }
    out.finish();
    if (deletions->within != nullptr) {
        remark(format,
               fmt::format("This covers only the snapshots of {}. For all, name the mount point.",
                           *deletions->within != '\0' ? deletions->within : "the top level"));
    }
    deletions.remark_on_spared(format, *space);
    const std::string snapshots = counted(chosen.size(), "snapshot");
    if (total < need) {
        notice(
            fmt::format("{} cannot be freed: deleting the {} that may go frees {}; 'usage "
                        "--files' shows what holds the rest",
                        human_size(need), snapshots, human_size(total)));
        return Exit::negative;
    }
    if (format == Format::table) {
        remark(format, fmt::format("Each row counts those above it. Deleting {} frees {}.",
                                   snapshots, human_size(total)));
    }
    deletions.print_commands(format, chosen);
    return Exit::done;
}

void advise_on_paths(const backlog_sharing& sharing, std::span<const uint32_t> chosen) {
    const uint64_t freed = freed_by(*sharing.space, chosen).data;
    const std::string snapshots = counted(chosen.size(), "snapshot");
    remark(Format::table, fmt::format("All versions hold {}.", human_size(sharing.size)));
    if (freed < sharing.size) {
        const bool on_seed =
            std::ranges::any_of(std::span(sharing.space->bins, sharing.space->bin_count),
                                [](const backlog_bin& bin) { return bin.permanent != 0; });
        print_line(fmt::format("Spared subvolumes{} keep {} of that, under this name or another.",
                               on_seed ? " and a seed device" : "",
                               human_size(sharing.size - freed)));
    }
    if (!chosen.empty()) {
        print_line(fmt::format("Deleting {} frees {}.", snapshots,
                               freed < sharing.size ? human_size(freed) : "all of it"));
    } else if (sharing.size > 0) {
        print_line("Deleting snapshots would free none of it.");
    }
}

Exit trace_paths(backlog_btrfs* volume, const Arguments& arguments, const Rules& rules) {
    const Format format = arguments.format();
    const auto sharing =
        measure_paths(volume, arguments.values("--path"), BACKLOG_BTRFS_ALL_VERSIONS);
    const Deletions deletions(volume, rules);
    const std::vector<uint32_t> chosen =
        choose(*sharing->space, deletions.offers(), UINT64_MAX, BACKLOG_ORDER_OLDEST);
    const std::set<uint32_t> going(chosen.begin(), chosen.end());
    Rows<rows::Holder> out(format, {{"subvolume", "held", "raw_held", "subvolume_path", "spared"}});
    for (const uint32_t holder : holders_by_id(volume)) {
        const backlog_amount& held = sharing->space->usage[holder].referenced;
        const backlog_btrfs_subvolume& subvolume = *backlog_btrfs_subvolume_of(volume, holder);
        const backlog_btrfs_fate& fate = deletions.fate(holder);
        if (held.data > 0) {
            out.write({subvolume.id, held.data, held.raw_data,
                       format == Format::table ? subvolume_name(subvolume) : subvolume.path,
                       is_read_only(subvolume),
                       fate.spared != 0 ? Value(why_spared(fate.spared)) : nullptr,
                       going.contains(holder) ? fate.command : nullptr});
        } else if (going.contains(holder)) {
            notice(fmt::format(
                "{} holds none of it, but its manager deletes it together with one that does",
                subvolume.path));
        }
    }
    out.finish();
    if (format == Format::table) {
        deletions.remark_on_spared(format, *sharing->space);
        advise_on_paths(*sharing, chosen);
    }
    deletions.print_commands(format, chosen);
    return Exit::done;
}

// A live subvolume is a usual way to name the volume, but a snapshot is meant to count.
bool has_only_snapshots(const Source& source, const std::string& path) {
    const std::vector<uint32_t> holders =
        source.is_a_place() ? subvolumes_at(source.volume(), path) : std::vector<uint32_t>();
    return !holders.empty() && std::ranges::all_of(holders, [&](uint32_t holder) {
        return is_snapshot(*backlog_btrfs_subvolume_of(source.volume(), holder));
    });
}

Exit run_reclaim(const Arguments& arguments) {
    const std::array forms{!arguments.operands.empty(), arguments.has("--need"),
                           arguments.has("--path")};
    const char* one_form = "reclaim takes one of SUBVOLUME..., --need SIZE and --path PATH";
    if (std::ranges::count(forms, true) > 1) {
        refuse(one_form);
    }
    if (const std::string_view rule = Rules::first_given(arguments);
        !forms[1] && !forms[2] && !rule.empty()) {
        refuse(fmt::format("{} applies to --need and --path, and not to subvolumes that you name",
                           rule));
    }
    Rules rules(arguments);
    need_of(arguments, 0);  // Refuses a malformed size before the volume is indexed.
    const Source source(arguments);
    if (arguments.has("--need")) {
        rules.rules.within_source = 1;
        return propose(source.volume(), arguments, rules);
    }
    if (arguments.has("--path")) {
        return trace_paths(source.volume(), arguments, rules);
    }
    Arguments named = arguments;
    if (has_only_snapshots(source, arguments.source)) {
        named.operands = source.paths(arguments);
    }
    if (named.operands.empty()) {
        refuse(one_form);
    }
    return measure_named(source.volume(), named);
}

}  // namespace

Command reclaim_command() {
    return {
        .name = "reclaim",
        .operands = "[SUBVOLUME...]",
        .summary = "Say what deleting snapshots would free, or which must go",
        .description =
            "Gives the exact data and metadata that deleting all the subvolumes named would free. "
            "A SUBVOLUME is an id or a path, and a directory stands for all that lie under it. "
            "Nothing is ever deleted: --need and --path print "
            "commands for you to run, which are snapper's or Timeshift's for their snapshots.\n\n"
            "They propose only snapshots, and spare those that are mounted or the default, the "
            "newest of each source in each directory, and snapper's important ones. A SOURCE below "
            "its mount point limits --need to the snapshots of the subvolumes there.",
        .options = Rules::after(
            {{"--need", "SIZE",
              "Propose the fewest snapshots that free SIZE, which may be a percentage of the "
              "volume. Exit with 1 if all do not."},
             {"--path", "PATH",
              "List what must go to free a file or directory, even a deleted one. May be repeated.",
              true}}),
        .examples = {{"Find the snapshots to delete for 20 GiB", "/home --need 20G"},
                     {"Free a tenth of the volume, and keep the last month",
                      "/home --need 10% --older-than 30d"},
                     {"See what deleting three snapshots frees", "/home 301 302 305"},
                     {"See what still holds a deleted file", "/home --path /home/old.iso"}},
        .forms = {{&rows::Freed::schema},
                  {&rows::Deletion::schema, "--need"},
                  {&rows::Holder::schema, "--path"}},
        .run = run_reclaim,
    };
}

}  // namespace backlog::commands
