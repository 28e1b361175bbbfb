// `stats`: what the index holds, and how large it is.
#include "commands/common/command.h"
#include "commands/common/summaries.h"

namespace backlog::commands {
namespace {

Exit run_stats(const Arguments& arguments) {
    const Source source(arguments, {.any_feed = true});
    Summary summary(source);
    summary.add_records();
    summary.row.compaction_due = backlog_compaction_due(source.index()) != 0;
    print_single(arguments.format(), summary.row);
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
        .forms = {{&rows::Database::schema}},
        .run = run_stats,
    };
}

}  // namespace backlog::commands
