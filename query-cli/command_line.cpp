// Parses the command line. This is the only file that includes CLI11, which is slow to compile.
#include "query-cli/command_line.h"

#include <fmt/core.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

#include "support/text.h"

namespace backlog::cli {
namespace {

using Words = std::vector<std::string>;

bool takes_value(const std::string& word) {
    return std::ranges::any_of(common_options(), [&](const Option& option) {
        return option.name == word && !option.value.empty();
    });
}

// Removes the first word that is neither an option nor an option's value.
std::optional<std::string> take_command_name(Words& words) {
    for (size_t at = 0; at < words.size(); at += takes_value(words[at]) ? 2 : 1) {
        if (!words[at].starts_with('-')) {
            std::string name = words[at];
            words.erase(words.begin() + static_cast<ptrdiff_t>(at));
            return name;
        }
    }
    return std::nullopt;
}

const Command& find_command(const std::string& name) {
    std::string names;
    for (const Command& command : commands()) {
        if (command.name == name) {
            return command;
        }
        names += fmt::format("{}{}", names.empty() ? "" : ", ", command.name);
    }
    refuse(fmt::format("{} is not a command; choose from {}", support::in_quotes(name), names));
}

[[noreturn]] void refuse_usage(const Command& command, std::string_view problem) {
    refuse(fmt::format("{}; see 'backref-query {} --help'", problem, command.name));
}

void check_values(const Command& command, const Option& option, const Words& values) {
    if (option.value.empty()) {
        return;
    }
    if (values.size() > 1 && !option.repeats) {
        refuse_usage(command, fmt::format("{} may be given only once", option.name));
    }
    const Words choices = CLI::detail::split(std::string(option.value), '|');
    for (const std::string& value : values) {
        if (value.empty() || (option.is_choice() && std::ranges::count(choices, value) == 0)) {
            refuse_usage(command, fmt::format("{} takes {}, not {}", option.name, option.value,
                                              support::in_quotes(value)));
        }
    }
}

void take_operands(const Command& command, const Words& words, Arguments& arguments) {
    if (words.empty()) {
        refuse_usage(command, "SOURCE is missing: name a mount point, device, image or database");
    }
    arguments.source = words.front();
    arguments.operands.assign(words.begin() + 1, words.end());
    const std::string_view shape = command.operands;
    if (arguments.operands.empty() && !shape.empty() && !shape.ends_with(']')) {
        refuse_usage(command, fmt::format("{} is missing after the SOURCE {}", shape,
                                          support::in_quotes(arguments.source)));
    }
    const size_t allowed = shape.empty() ? 0 : 1;
    if (arguments.operands.size() > allowed && shape.find("...") == std::string_view::npos) {
        refuse_usage(command, fmt::format("{} is one argument too many",
                                          support::in_quotes(arguments.operands[allowed])));
    }
}

Arguments parse_arguments(const Command& command, Words words) {
    std::vector<Option> options = command.options;
    options.insert(options.end(), common_options().begin(), common_options().end());

    // Operands are taken as extras: as a positional list, a file named "[a,b]" would become two.
    CLI::App parser;
    parser.set_help_flag();
    parser.allow_extras();
    for (const Option& option : options) {
        const std::string name =
            fmt::format("{}{}{}", option.letter, option.letter.empty() ? "" : ",", option.name);
        (option.value.empty() ? parser.add_flag(name)->disable_flag_override()
                              : parser.add_option(name))
            ->take_all();
    }
    const auto dashes = std::ranges::find(words, "--");
    Words reversed(std::make_reverse_iterator(dashes), words.rend());
    try {
        parser.parse(reversed);
    } catch (const CLI::ParseError& error) {
        refuse_usage(command, error.what());
    }

    Arguments arguments;
    for (const Option& option : options) {
        const Words& values = parser.get_option(std::string(option.name))->results();
        check_values(command, option, values);
        arguments.options.emplace(option.name, values);
    }
    Words operands = parser.remaining();
    for (const std::string& word : operands) {
        if (word.size() > 1 && word[0] == '-' && std::isdigit(word[1] & 0xff) == 0) {
            refuse_usage(command, fmt::format("{} has no option {}", command.name,
                                              support::in_quotes(word)));
        }
    }
    operands.insert(operands.end(), dashes == words.end() ? dashes : dashes + 1, words.end());
    take_operands(command, operands, arguments);
    return arguments;
}

bool has_flag(const Words& words, std::string_view flag) {
    const auto dashes = std::ranges::find(words, "--");
    return std::find(words.begin(), dashes, flag) != dashes;
}

}  // namespace

Invocation parse_command_line(Words words) {
    if (has_flag(words, "--version")) {
        return {.action = Invocation::Action::version};
    }
    if (auto kind = support::generation_asked(words)) {
        return {.action = Invocation::Action::generate, .generated = std::move(*kind)};
    }
    bool wants_help = has_flag(words, "--help") || has_flag(words, "-h");
    std::optional<std::string> name = take_command_name(words);
    if (name == "help") {
        wants_help = true;
        name = take_command_name(words);
    }
    const Command* command = name ? &find_command(*name) : nullptr;
    if (wants_help) {
        return {.action = Invocation::Action::help, .command = command};
    }
    if (command == nullptr) {
        refuse(
            "a command is missing, as in 'backref-query owners /mnt 13631488'; "
            "see 'backref-query --help'");
    }
    return {.command = command, .arguments = parse_arguments(*command, std::move(words))};
}

}  // namespace backlog::cli
