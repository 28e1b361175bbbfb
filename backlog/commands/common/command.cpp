// The list of commands, the options that they share, and access to parsed arguments.
#include "commands/common/command.h"

#include <fmt/core.h>
#include <backlog/btrfs.hpp>

#include <algorithm>
#include <array>
#include <cassert>

#include "support/numbers.h"
#include "support/text.h"

namespace backlog::commands {

#define COMMAND(name) Command name##_command();
#include "commands/list.def"
#undef COMMAND

std::span<const Command> all_commands() {
    // Never destroyed, since a command may still be running when the process exits.
    static const auto* const all = new std::vector<Command>{
#define COMMAND(name) name##_command(),
#include "commands/list.def"
#undef COMMAND
    };
    return *all;
}

std::span<const Option> common_options() {
    static constexpr std::array all{
        Option{"--format", "table|json|jsonl|csv|prometheus",
               "table (the default) is for people. The others give plain integers, and one row "
               "for each owner. prometheus is for overview and usage."},
        Option{"--db", "DIR",
               "The database: the directory that holds the index of a btrfs SOURCE. The default is "
               "backref-query/UUID in your cache directory."},
        Option{"--device", "PATH", "A further device of an unmounted volume. May be repeated.",
               true},
        Option{"--feed", "trees|kernel",
               "How the index learns of changes. trees (the default) works on any kernel. kernel "
               "imports the runs of a patched kernel, into a database of its own."},
        Option{"--no-refresh", "", "Answer from the index as it stands."},
        Option{"--no-sync", "",
               "Answer for the last commit. Without this, a mounted volume is committed first, so "
               "that the latest changes count, unless a write could hurt."},
        Option{"--sync", "", "Commit first even for 'damage', or on a volume with device errors."},
    };
    return all;
}

const Command& find_command(std::span<const Command> among, std::string_view name) {
    std::string names;
    for (const Command& command : among) {
        if (command.name == name) {
            return command;
        }
        names += fmt::format("{}{}", names.empty() ? "" : ", ", command.name);
    }
    refuse(fmt::format("{} is not a command; choose from {}", support::in_quotes(name), names));
}

std::string find_fault_in_operands(const Command& command, const Arguments& arguments) {
    const std::string_view shape = command.operands;
    if (arguments.operands.empty() && !shape.empty() && !shape.ends_with(']')) {
        return fmt::format("{} is missing after the SOURCE {}", shape,
                           support::in_quotes(arguments.source));
    }
    const size_t allowed = shape.empty() ? 0 : 1 + std::ranges::count(shape, ' ');
    if (arguments.operands.size() > allowed && shape.find("...") == std::string_view::npos) {
        return fmt::format("{} is one argument too many",
                           support::in_quotes(arguments.operands[allowed]));
    }
    return "";
}

std::vector<const char*> c_strings(const std::vector<std::string>& words) {
    std::vector<const char*> pointers(words.size());
    std::ranges::transform(words, pointers.begin(), &std::string::c_str);
    return pointers;
}

std::string own_command(const Arguments& arguments, std::string_view name,
                        std::string_view source) {
    std::string command = fmt::format("backref-query {} {}{}", name,
                                      source.starts_with('-') ? "./" : "", shell_word(source));
    for (const char* option : {"--device", "--db"}) {
        for (const std::string& value : arguments.values(option)) {
            command += fmt::format(" {} {}", option, shell_word(value));
        }
    }
    return command;
}

void refuse(const std::string& message) {
    throw Error(BACKLOG_INVALID, message);
}

const std::vector<std::string>& Arguments::values(std::string_view option) const {
    const auto found = options.find(option);
    assert(found != options.end() && "the command does not declare this option");
    return found->second;
}

std::optional<std::string> Arguments::value(std::string_view option) const {
    return has(option) ? std::optional(values(option).back()) : std::nullopt;
}

std::optional<uint64_t> Arguments::number(std::string_view option) const {
    return parsed(option, support::parse_number);
}

Format Arguments::format() const {
    constexpr std::array<std::string_view, 5> names{"table", "json", "jsonl", "csv", "prometheus"};
    return static_cast<Format>(std::ranges::find(names, value("--format").value_or("table")) -
                               names.begin());
}

}  // namespace backlog::commands
