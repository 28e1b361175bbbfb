// `owners`: every owner of some ranges of addresses, and why a range has none.
#include <fmt/core.h>

#include <algorithm>

#include "commands/common/command.h"
#include "commands/common/hints.h"
#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/input/placing.h"
#include "commands/input/range_list.h"
#include "commands/rows/loss_rows.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

using Ranges = std::vector<backlog_btrfs_range>;
using Answered = std::vector<bool>;  // For each range, whether it has an owner.

bool is_physical(const backlog_btrfs_range& range) {
    return range.device != BACKLOG_BTRFS_LOGICAL;
}

RangeList gather_ranges(const Arguments& arguments) {
    RangeList list;
    if (const std::optional<std::string> file = arguments.value("--from-file")) {
        support::LineReader reader(support::open_bytes(*file, stop_if_cancelled), *file);
        list = read_ranges(reader);
    }
    Ranges& ranges = list.ranges;
    for (const std::string& operand : arguments.operands) {
        ranges.push_back(parse_placed_range(operand));
    }
    for (const std::string& text : arguments.values("--physical")) {
        if (!is_physical(ranges.emplace_back(parse_placed_range(text)))) {
            refuse(
                fmt::format("--physical takes DEVID:RANGE, and {} names no device; 'btrfs "
                            "filesystem show' lists each devid",
                            support::in_quotes(text)));
        }
    }
    if (const std::optional<uint64_t> length = arguments.number("--length")) {
        if (*length == 0) {
            refuse("--length must be at least 1");
        }
        for (backlog_btrfs_range& range : ranges) {
            range.length = std::max(range.length, std::min(*length, UINT64_MAX - range.start));
        }
    }
    if (ranges.empty() && list.messages.empty()) {
        refuse(fmt::format(
            "no address is given after the SOURCE {}; add a RANGE, --from-file FILE or --physical "
            "DEVID:RANGE",
            support::in_quotes(arguments.source)));
    }
    return list;
}

uint32_t query_flags(const Arguments& arguments) {
    return arguments.has("--whole-extent") ? BACKLOG_QUERY_WHOLE_EXTENT : 0;
}

Answered list_on_btrfs(const Source& source, const Arguments& arguments, const Ranges& ranges,
                       const PlacedLog& log) {
    const OwnerStyle style{.format = arguments.format(),
                           .all_names = arguments.has("--all-names"),
                           .expand = arguments.has("--expand"),
                           .fold = arguments.has("--fold"),
                           .physical = std::ranges::any_of(ranges, is_physical),
                           .mark = std::ranges::count(log.repaired, true) > 0 ? "repaired" : ""};
    Answered answered(ranges.size());
    const auto list = [&](auto& out) {
        auto visit = [&](const backlog_btrfs_owner* owner) {
            answered[owner->range] = true;
            const bool repaired = owner->range < log.repaired.size() && log.repaired[owner->range];
            out.write(*owner, {.repaired = repaired ? Value(true) : Value(nullptr)});
        };
        Callback callback(visit);
        callback.finish(backlog_btrfs_owners(source.volume(), ranges.data(), ranges.size(),
                                             query_flags(arguments), decltype(callback)::call,
                                             &callback));
    };
    if (arguments.has("--partial") || log.is_incomplete) {
        LossRows out(source.volume(), style, log.is_incomplete);
        list(out);
        out.write_losses();
        out.finish();
    } else {
        OwnerRows out(source.volume(), style);
        list(out);
        out.finish();
    }
    return answered;
}

void write_each_holder(Rows<rows::Reference>& out, const backlog_answer& answer,
                       std::span<const backlog_holder> every_holder, Value head) {
    for (const backlog_holder_span& span : spans(answer.holders)) {
        for (const auto& [line, version] :
             every_holder.subspan(span.first, span.end - span.first)) {
            out.write({answer.start, answer.length, line.id,
                       version.number == BACKLOG_HEAD ? head : version.number, answer.inode,
                       answer.part_offset, answer.part_length});
        }
    }
}

// The host chooses the unit of addresses, so even a table shows no sizes here.
Answered list_on_foreign(const Source& source, const Arguments& arguments, const Ranges& ranges) {
    if (arguments.has("--fold")) {
        refuse(fmt::format("--fold lists subvolumes, and {} is not the database of a btrfs volume",
                           arguments.source));
    }
    std::vector<backlog_range> logical;
    for (const backlog_btrfs_range& range : ranges) {
        if (is_physical(range)) {
            refuse(
                fmt::format("{} is a physical range, but {} is not the database of a btrfs volume "
                            "and knows no devices",
                            describe(range), arguments.source));
        }
        logical.push_back({range.start, range.length});
    }
    const bool table = arguments.format() == Format::table;
    const bool fold = table && !arguments.has("--expand");
    Rows<rows::Reference> out(arguments.format(),
                              fold ? Shown{{}, "line@version", {"line", "version"}} : Shown{});
    const std::span<const backlog_holder> every_holder = holders(source.index());
    Answered answered(ranges.size());
    query(source.index(), logical, query_flags(arguments), [&](const backlog_answer& answer) {
        answered[answer.range] = true;
        if (fold) {
            out.write({answer.start,
                       answer.length,
                       {},
                       {},
                       answer.inode,
                       answer.part_offset,
                       answer.part_length},
                      describe_holders(every_holder, spans(answer.holders)));
        } else {
            write_each_holder(out, answer, every_holder, table ? "head" : nullptr);
        }
    });
    out.finish();
    return answered;
}

std::string why_unowned(const Source& source, const backlog_btrfs_range& range) {
    if (source.is_btrfs()) {
        const char* message = nullptr;
        check(backlog_btrfs_explain(source.volume(), range, nullptr, &message));
        return with_hints(message);
    }
    bool in_extent = false;
    const backlog_range logical{range.start, range.length};
    query(source.index(), {&logical, 1}, BACKLOG_QUERY_WHOLE_EXTENT,
          [&](const backlog_answer&) { in_extent = true; });
    return in_extent ? "it is an unused part of an extent; --whole-extent lists its holders"
                     : "it is free: no head or snapshot refers to it";
}

// Returns whether any range has an owner.
bool explain_unowned(const Source& source, const Ranges& ranges, const Answered& answered) {
    constexpr size_t explained_max = 20;
    size_t unowned = 0;
    for (size_t at = 0; at < ranges.size(); ++at) {
        if (!answered[at] && ++unowned <= explained_max) {
            notice(fmt::format("{} has no owner: {}", describe(ranges[at]),
                               why_unowned(source, ranges[at])));
        }
    }
    if (unowned > explained_max) {
        notice(fmt::format("{} of the {} ranges have no owner", unowned, ranges.size()));
    }
    return unowned < ranges.size();
}

Exit run_owners(const Arguments& arguments) {
    if (arguments.has("--fold") && arguments.has("--expand")) {
        refuse("--fold and --expand contradict each other; leave one of them out");
    }
    RangeList list = gather_ranges(arguments);
    const std::vector<std::string>& named = arguments.values("--log-device");
    const std::vector<StatedDevice> stated(named.begin(), named.end());
    const uint32_t partial = arguments.has("--partial") ? BACKLOG_BTRFS_OPEN_PARTIAL : 0;
    const Source source(arguments, {.btrfs_flags = partial, .any_feed = true, .is_quick = true});
    const PlacedLog log = place_log(list, source, stated);
    Ranges& ranges = list.ranges;
    ranges.insert(ranges.begin(), log.ranges.begin(), log.ranges.end());
    const Answered answered = source.is_btrfs() ? list_on_btrfs(source, arguments, ranges, log)
                                                : list_on_foreign(source, arguments, ranges);
    return explain_unowned(source, ranges, answered) ? Exit::done : Exit::negative;
}

}  // namespace

Command owners_command() {
    return {
        .name = "owners",
        .operands = "[RANGE...]",
        .summary = "List every file and snapshot that holds an address",
        .description =
            "A RANGE is ADDRESS, ADDRESS+LENGTH or FIRST..END, with END excluded. On btrfs these "
            "are logical addresses, as in the kernel's messages. OFFSET and LENGTH are the part "
            "of the file that is stored in the range, or all that a compressed extent stores.\n\n"
            "A range with no owner is explained on standard error. The exit status is 1 if no "
            "range has one.",
        .options =
            {
                {"--length", "SIZE", "Ask about at least this much from the start of each RANGE."},
                {"--from-file", "FILE",
                 "Read a range a line, or a log of the kernel or of btrfs check as it is. - is "
                 "standard input."},
                log_device_option,
                {"--physical", "DEVID:RANGE", "Ask about offsets into one device. May be repeated.",
                 true},
                {"--whole-extent", "",
                 "Also list owners that hold the extent, but use none of the range."},
                {"--partial", "",
                 "Go past tree blocks that have no good copy, and list what is lost with them."},
                {"--all-names", "", "Give a row to each hard link of a file."},
                {"--expand", "", "In a table, give a row to each snapshot."},
                {"--fold", "",
                 "In the other formats, give subvolumes that agree one row, with their ids. That "
                 "is much faster under many snapshots."},
            },
        .examples =
            {
                {"Find the files at an address from a scrub error", "/home 13631488"},
                {"Do so for every error in a saved kernel log", "/home --from-file dmesg.txt"},
                {"See what lies in the last GiB of a 100 GiB device",
                 "/dev/sdb --physical 1:99G..100G"},
                {"Export every owner of everything", "/home 0+15E --format csv"},
            },
        .forms = {{&rows::Owner::schema}, {&rows::Reference::schema}},
        .run = run_owners,
    };
}

}  // namespace backlog::commands
