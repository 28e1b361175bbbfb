// The prose of the help and of the manual.
#include "query-cli/help.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "query-cli/command_line.h"
#include "query-cli/output/streams.h"
#include "support/progress.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

constexpr std::string_view about_program =
    "Says who owns the blocks of a copy-on-write file system, across snapshots, clones and "
    "reflinks. Nothing changes files or devices without --apply.";

constexpr std::string_view about_sources =
    "SOURCE is a path in a mounted btrfs, an unmounted device or image, or a Backlog database. "
    "The index of a btrfs volume is built or refreshed first, which usually takes root.\n\n"
    "Numbers are decimal, 0x hex, or have a binary suffix from K to E, as in 4k or 1.5GiB. The "
    "exit status is 0 when done, 1 for a negative answer, and 2 for an error.";

size_t help_columns() {
    const size_t terminal = support::terminal_columns(STDOUT_FILENO);
    return terminal == 0 ? 80 : std::clamp<size_t>(terminal, 40, 100);
}

void print_prose(std::string text) {
    standard_output().append(support::wrap(std::move(text), help_columns()));
}

void print_page(const Command* command, std::string_view description) {
    print_prose(fmt::format("{}\n\n{}{}\n\nExamples:\n", description,
                            describe_usage(command, help_columns()), about_sources));
}

void print_example(const Command& command, const Example& example) {
    print_prose(fmt::format("  {}:\n", example.purpose));
    print_line(fmt::format("    backref-query {} {}", command.name, example.arguments));
}

}  // namespace

void print_overview() {
    print_page(nullptr, about_program);
    for (const Command& command : program_commands().first(3)) {
        print_example(command, command.examples.front());
    }
}

void print_help(const Command& command) {
    print_page(&command, fmt::format("{}.\n\n{}", command.summary, command.description));
    for (const Example& example : command.examples) {
        print_example(command, example);
    }
}

support::Manual manual() {
    support::Manual all{
        .program = "backref-query",
        .summary = "find out who owns the blocks of a btrfs volume",
        .description = fmt::format("{}\n\n{}", about_program, about_sources),
        .common_options = common_options(),
        .closing_sections = {
            {"FILES",
             "The database of a volume is backref-query/UUID under $XDG_CACHE_HOME, or else "
             "~/.cache. It holds file names, so it is private to its owner. It may be deleted "
             "between commands, and is then built again.\n\n"
             "The systemd unit backlog-index@.timer refreshes root's index of a mounted volume "
             "each hour, at idle priority. It is off until you enable it. Its instance is the "
             "mount point, as 'systemd-escape --path' spells it."},
            {"SEE ALSO",
             "btrfs(8), fsim(1), and share/doc/backlog/docs/manual/commands/ under the "
             "installation's "
             "prefix, which lists every output field."},
        }};
    for (const Command& command : program_commands()) {
        all.commands.push_back({.name = std::string(command.name),
                                .operands = fmt::format("SOURCE {}", command.operands),
                                .summary = std::string(command.summary),
                                .description = std::string(command.description),
                                .options = command.options,
                                .examples = command.examples});
    }
    return all;
}

}  // namespace backlog::cli
