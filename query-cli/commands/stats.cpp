// `stats`: what the index holds, and how large it is.
#include "query-cli/command.h"
#include "query-cli/summaries.h"

namespace backlog::cli {
namespace {

Exit run_stats(const Arguments& arguments) {
    const Source source(arguments, {.any_feed = true});
    const bool due = backlog_compaction_due(source.index()) != 0;
    Summary(source)
        .add_volume()
        .add_records()
        .add_sizes()
        .add({{{"compaction_due", Type::flag}, due}})
        .print(arguments.format());
    return Exit::done;
}

}  // namespace

Command stats_command() {
    return {
        .name = "stats",
        .summary = "Show what the index holds, and its size",
        .description = "Counts the index's lines, snapshots, runs and records.",
        .examples = {{"Look at an index without refreshing it", "/home --no-refresh"},
                     {"Describe a database that fsim wrote", "trace.db --format json"}},
        .run = run_stats,
    };
}

}  // namespace backlog::cli
