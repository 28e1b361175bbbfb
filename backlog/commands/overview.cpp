// `overview`: every byte of the devices under one kind, and the room that is left.
#include <fmt/core.h>

#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/overview/advice.h"
#include "commands/overview/screen.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

void list_portions(const Source& source, Format format, const Overview& overview,
                   const Advice& advice) {
    const auto known = [](bool is_known, auto value) { return is_known ? Value(value) : nullptr; };
    const bool knows_room = overview->knows_groups != 0;
    rows::Portion row{.writable = known(knows_room, overview->writable),
                      .metadata_growth = known(knows_room, overview->metadata_growth),
                      .metadata_can_grow = known(knows_room, overview->metadata_can_grow != 0)};
    const std::string uuid = uuid_text(source.summary().uuid);
    Rows<rows::Portion> out(
        format, {.metrics = {uuid,
                             {"kind", "profile", "devid"},
                             {{"size", "backlog_space_bytes", "Space of one kind, without copies."},
                              {"raw_size", "backlog_space_raw_bytes",
                               "Space of one kind on the devices. All add up to their size."}}}});
    for (const backlog_btrfs_portion& portion : overview.portions()) {
        const std::string& command = advice.at(portion.kind);
        row.kind = kind_names.at(portion.kind);
        row.profile = portion.profile;
        row.devid = known(portion.profile == nullptr, portion.device);
        row.size = known(portion.known != 0, portion.size);
        row.raw_size = known(portion.known != 0, portion.raw_size);
        row.command = command.empty() ? nullptr : command.c_str();
        out.write(row);
    }
    out.finish();
    if (format == Format::prometheus) {
        Rows<rows::Portion> room(
            format,
            {.metrics = {uuid,
                         {},
                         {{"writable", "backlog_writable_bytes", "Data that can still be written."},
                          {"metadata_growth", "backlog_metadata_growth_bytes",
                           "Unallocated space that metadata can still take."},
                          {"metadata_can_grow", "backlog_metadata_can_grow",
                           "1 if there is room for another block group of metadata."}}}});
        room.write(row);
        room.finish();
    }
}

uint64_t threshold_of(const Arguments& arguments, uint64_t capacity) {
    return arguments
        .parsed("--warn-below",
                [&](std::string_view text) { return support::parse_share(text, capacity); })
        .value_or(0);
}

Exit warn(const Overview& overview, uint64_t threshold) {
    if (overview->writable < threshold) {
        notice(fmt::format("only {} can still be written, which is less than {}",
                           support::human_size(overview->writable),
                           support::human_size(threshold)));
    }
    if (overview->metadata_can_grow == 0) {
        notice("metadata cannot grow: there is no room for another block group of it");
    }
    return overview->writable < threshold || overview->metadata_can_grow == 0 ? Exit::negative
                                                                              : Exit::done;
}

Exit run_overview(const Arguments& arguments) {
    const Format format = arguments.format();
    // This also refuses a malformed size before the volume is indexed.
    if (const uint64_t bytes = threshold_of(arguments, 0); 0 < bytes && bytes <= 100) {
        notice(fmt::format("--warn-below {0} counts bytes; for a percentage, write {0}%", bytes));
    }
    const Source source(arguments);
    const Overview overview(source.volume());
    const bool warns = arguments.has("--warn-below");
    if (warns && overview->knows_groups == 0) {
        refuse("--warn-below needs the volume as it is now; name it, and leave out --no-refresh");
    }
    const Advice advice =
        format == Format::prometheus ? Advice() : advise(arguments, source, overview);
    if (format == Format::table) {
        print_screen(source, overview, advice);
    } else {
        list_portions(source, format, overview, advice);
    }
    return warns ? warn(overview, threshold_of(arguments, overview.capacity())) : Exit::done;
}

}  // namespace

Command overview_command() {
    return {
        .name = "overview",
        .summary = "Say why the volume is full, and how to get space back",
        .description =
            "Puts every byte of the devices under one kind, and says how much can still be "
            "written, whether metadata can still grow, and why df and du disagree. It names the "
            "largest directories, and the commands that get space back. It is always about the "
            "whole volume.",
        .options = {{"--warn-below", "SIZE",
                     "Exit with 1 if less than SIZE can still be written, which may be a "
                     "percentage, or if metadata cannot grow."}},
        .examples = {{"See where the space went", "/home"},
                     {"Check from cron", "/home --warn-below 10% --format jsonl"}},
        .forms = {{&rows::Portion::schema}},
        .run = run_overview,
        .has_metrics = true,
    };
}

}  // namespace backlog::commands
