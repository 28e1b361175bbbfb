// `browse`: walks the files of all snapshots on a full screen. It prints commands, and never runs
// one.
#include "query-cli/browse/command.h"

#include <fmt/core.h>

#include <algorithm>

#include "query-cli/browse/browser.h"
#include "query-cli/browse/terminal.h"
#include "query-cli/output/streams.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

Exit list_as_usage(Arguments arguments) {
    if (const std::string_view rule = Rules::first_given(arguments); !rule.empty()) {
        refuse(fmt::format("{} applies to the full screen; leave it out, or --format", rule));
    }
    const Command& usage = *std::ranges::find(all_commands(), "usage", &Command::name);
    for (const Option& option : usage.options) {  // As if they were declared, and not given.
        arguments.options.try_emplace(std::string(option.name));
    }
    arguments.options["--files"] = {"true"};
    arguments.options["--depth"] = {"1"};
    return usage.run(arguments);
}

void require_terminal(const Arguments& arguments) {
    if (const std::optional<std::string> obstacle = Terminal::obstacle()) {
        std::string command = own_command(arguments, "usage", arguments.source);
        command += " --files --depth 1 --sort share";
        for (const std::string& path : arguments.operands) {
            command += fmt::format(" {}{}", path.starts_with('-') ? "-- " : "", shell_word(path));
        }
        refuse(fmt::format("browse needs a terminal, and {}; for a list, run: {}", *obstacle,
                           support::pasteable(command)));
    }
}

Exit run_browse(const Arguments& arguments) {
    const Rules rules(arguments);
    if (arguments.format() != Format::table) {
        return list_as_usage(arguments);
    }
    require_terminal(arguments);
    NoticeLog notices;
    const Source source(arguments);
    const MeasuredTree tree(source.volume(),
                            arguments.operands.empty() ? nullptr : arguments.operands[0].c_str(),
                            BACKLOG_BTRFS_PATHS_WITH_HOLDERS);
    Background background(source, rules);
    Marks marks(background);
    notices.hold();
    run_browser(tree, background, notices, marks);
    marks.print_commands();
    return Exit::done;
}

}  // namespace

Command browse_command() {
    return {
        .name = "browse",
        .operands = "[PATH]",
        .summary = "Walk through the files of all snapshots, on a full screen",
        .description =
            "Shows each directory with its largest entry first, and the deleted files that "
            "snapshots keep. The keys are ncdu's, and ? lists them. A pane says who holds the "
            "selected entry, and what must go to free it.\n\n"
            "Tab lists the subvolumes. Mark some to see what deleting them would free. Nothing is "
            "ever deleted: on leaving, it prints the commands for you to run. It spares the same "
            "snapshots as 'reclaim'.\n\n"
            "With --format json, jsonl or csv, it prints what 'usage --files --depth 1' does.",
        .options = Rules::unordered_after({}),
        .examples = {{"Find what takes the space", "/home"},
                     {"Start in one directory", "/home /home/ann"},
                     {"Give no command for last month's snapshots", "/home --older-than 30d"}},
        .run = run_browse,
    };
}

}  // namespace backlog::cli
