// Lays out the help. Its text is ASCII, so bytes are columns.
#include "query-cli/help.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "query-cli/output/streams.h"
#include "support/progress.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

constexpr std::string_view about_program =
    "Says who owns the blocks of a copy-on-write file system, across snapshots, clones and "
    "reflinks. Only defrag and shrink change files or devices, and only with --apply.";

constexpr std::string_view about_sources =
    "SOURCE is a path in a mounted btrfs, an unmounted device or image, or a Backlog database. "
    "The index of a btrfs volume is built or refreshed first, which usually takes root.\n\n"
    "Numbers are decimal, 0x hex, or have a binary suffix from K to E, as in 4k or 1.5GiB. The "
    "exit status is 0 when done, 1 for a negative answer, and 2 for an error.";

// Prints `term`, then `text` in a column that begins at `indent`.
void print_entry(std::string_view term, size_t indent, std::string_view text) {
    const size_t terminal = support::terminal_columns(STDOUT_FILENO);
    const size_t columns = terminal == 0 ? 80 : std::min<size_t>(terminal, 100);
    indent = columns < indent + 30 ? std::min<size_t>(indent, 6) : indent;
    std::string line(term);
    if (!term.empty() && term.size() + 2 > indent) {
        print_line(line);
        line.clear();
    }
    std::vector<std::string_view> words;
    support::split_words(text, words);
    for (const std::string_view word : words) {
        if (line.size() > indent && line.size() + 1 + word.size() > columns) {
            print_line(line);
            line.clear();
        }
        line.resize(line.size() > indent ? line.size() + 1 : indent, ' ');
        line += word;
    }
    print_line(line);
}

void print_paragraphs(std::string_view text) {
    while (!text.empty()) {
        const size_t end = std::min(text.find("\n\n"), text.size());
        print_line("");
        print_entry("", 0, text.substr(0, end));
        text.remove_prefix(std::min(end + 2, text.size()));
    }
}

void print_heading(std::string_view heading) {
    print_line("");
    print_line(heading);
}

void print_options(std::string_view heading, std::span<const Option> options) {
    if (!options.empty()) {
        print_heading(heading);
    }
    for (const Option& option : options) {
        const std::string term =
            fmt::format("{}{}{} {}", option.letter, option.letter.empty() ? "" : ", ", option.name,
                        option.value);
        print_entry(fmt::format("  {}", support::trim(term)), 22, option.help);
    }
}

void print_example(const Command& command, const Example& example) {
    print_entry("", 2, fmt::format("{}:", example.purpose));
    print_line(fmt::format("    backref-query {} {}", command.name, example.arguments));
}

}  // namespace

void print_overview() {
    print_entry("Usage:", 8, "backref-query COMMAND SOURCE [ARGUMENT...] [OPTION...]");
    print_paragraphs(about_program);
    print_heading("Commands:");
    for (const Command& command : commands()) {
        print_entry(fmt::format("  {}", command.name), 12, command.summary);
    }
    print_options("Options of every command:", common_options());
    print_options("In place of a command:", support::program_options);
    print_paragraphs(about_sources);
    print_heading("Examples:");
    for (const Command& command : commands().first(3)) {
        print_example(command, command.examples.front());
    }
}

void print_help(const Command& command) {
    print_entry(
        "Usage:", 8,
        fmt::format("backref-query {} SOURCE {} [OPTION...]", command.name, command.operands));
    print_paragraphs(fmt::format("{}.\n\n{}", command.summary, command.description));
    print_options("Options:", command.options);
    print_options("Options of every command:", common_options());
    print_paragraphs(about_sources);
    print_heading("Examples:");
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
             "btrfs(8), fsim(1), and share/doc/backlog/docs/commands.md under the installation's "
             "prefix, which lists every output field."},
        }};
    for (const Command& command : commands()) {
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
