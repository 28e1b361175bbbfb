// `compact`: compacts all of the index now.
#include "commands/common/command.h"
#include "commands/common/summaries.h"

namespace backlog::commands {
namespace {

Exit run_compact(const Arguments& arguments) {
    const Source source(arguments, {.any_feed = true, .open_flags = BACKLOG_OPEN_WRITE});
    const uint64_t bytes_before = Summary(source).total_bytes();
    if (source.is_btrfs()) {
        check(backlog_btrfs_compact(source.volume()));
    } else {
        auto report = [&](uint64_t done, uint64_t total) {
            output().progress("compacting", done, total);
        };
        Callback callback(report);
        callback.finish(backlog_compact(source.index(), BACKLOG_COMPACT_ALL,
                                        decltype(callback)::call, &callback));
    }
    Summary summary(source);
    summary.add_records();
    summary.row.bytes_before = bytes_before;
    summary.row.bytes_after = summary.total_bytes();
    print_single(arguments.format(), summary.row);
    return Exit::done;
}

}  // namespace

Command compact_command() {
    return {
        .name = "compact",
        .summary = "Merge the index's runs, and purge what no snapshot needs",
        .description =
            "Answers do not change. The index of a btrfs volume compacts itself when "
            "that is due; this makes it as small as it can be now. It waits for any "
            "other writer of the index, and never touches the volume.",
        .examples = {{"Shrink an index after deleting many snapshots", "/home"}},
        .forms = {{&rows::Database::schema}},
        .run = run_compact,
    };
}

}  // namespace backlog::commands
