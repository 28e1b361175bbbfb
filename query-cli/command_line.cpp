// Parses the command line. This is the only file that includes CLI11, which is slow to compile.
#include "query-cli/command_line.h"

#include <fmt/core.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

#include "query-cli/browse/command.h"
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

[[noreturn]] void refuse_usage(const Command& command, std::string_view problem) {
    refuse(fmt::format("{}; see 'backref-query {} --help'", problem, command.name));
}

void declare(CLI::App& parser, std::span<const Option> options, const char* group) {
    parser.set_help_flag();
    parser.option_defaults()->group(group);
    for (const Option& option : options) {
        const std::string name = fmt::format("{},{}", option.letter, option.name);
        const std::string help(option.help);
        const std::string value(option.value);
        if (value.empty()) {
            parser.add_flag(name, help)->disable_flag_override()->take_all();
            continue;
        }
        CLI::Option& declared = *parser.add_option(name)->description(help)->type_name(value);
        declared.check([=](const std::string& text) {
            return text.empty() ? fmt::format("{} is empty", value) : "";
        });
        if (option.is_choice()) {
            const auto as_typed = [](std::string word) {
                std::ranges::replace(word, '-', '_');
                return CLI::ignore_case(word);
            };
            declared.transform(
                CLI::IsMember(CLI::detail::split(value, '|'), as_typed).description(""));
        }
        if (option.repeats) {
            declared.take_all();
        }
    }
}

void take_operands(const Command& command, const Words& words, Arguments& arguments) {
    if (words.empty()) {
        refuse_usage(command, "SOURCE is missing: name a mount point, device, image or database");
    }
    arguments.source = words.front();
    arguments.operands.assign(words.begin() + 1, words.end());
    if (const std::string fault = find_fault_in_operands(command, arguments); !fault.empty()) {
        refuse_usage(command, fault);
    }
}

Arguments parse_arguments(const Command& command, Words words) {
    CLI::App parser;
    declare(parser, command.options, "Options");
    declare(parser, common_options(), "Options");
    // Operands are taken as extras: as a positional list, a file named "[a,b]" would become two.
    parser.allow_extras();
    const auto dashes = std::ranges::find(words, "--");
    try {
        parser.parse(Words(std::make_reverse_iterator(dashes), words.rend()));
    } catch (const CLI::ParseError& error) {
        refuse_usage(command, support::printable(error.what()));
    }

    Arguments arguments;
    for (const CLI::Option* option : parser.get_options()) {
        arguments.options.emplace(option->get_name(), option->results());
    }
    Words operands = parser.remaining();
    for (const std::string& word : operands) {
        if (word.size() > 1 && word[0] == '-' && std::isdigit(word[1] & 0xff) == 0) {
            refuse_usage(
                command,
                fmt::format("{} has no option {}{}", command.name, support::in_quotes(word),
                            word[1] == '-' ? "" : "; if that is a name, put -- before it"));
        }
    }
    operands.insert(operands.end(), dashes == words.end() ? dashes : dashes + 1, words.end());
    take_operands(command, operands, arguments);
    if (arguments.format() == Format::prometheus && !command.has_metrics) {
        refuse_usage(command, "only overview and usage have --format prometheus");
    }
    return arguments;
}

bool has_flag(const Words& words, std::string_view flag) {
    const auto dashes = std::ranges::find(words, "--");
    return std::find(words.begin(), dashes, flag) != dashes;
}

}  // namespace

std::span<const Command> program_commands() {
    static const std::vector<Command> all = [] {
        std::vector<Command> list(all_commands().begin(), all_commands().end());
        list.insert(std::ranges::find(list, "usage", &Command::name) + 1, browse_command());
        return list;
    }();
    return all;
}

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
    const Command* command = name ? &find_command(program_commands(), *name) : nullptr;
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

std::string describe_usage(const Command* command, size_t columns) {
    constexpr size_t names_columns = 22;
    CLI::App parser("", "backref-query");
    parser.get_formatter()->column_width(names_columns);
    if (command != nullptr) {
        parser.name(std::string(support::trim(
            fmt::format("backref-query {} SOURCE {}", command->name, command->operands))));
        declare(parser, command->options, "Options");
    } else {
        declare(parser, support::program_options, "In place of a command");
        parser.require_subcommand(1)->get_formatter()->label("SUBCOMMAND", "COMMAND SOURCE ...");
        for (const Command& each : program_commands()) {
            const std::string summary =
                support::wrap(std::string(each.summary), columns - names_columns);
            parser.add_subcommand(std::string(each.name), summary)->group("Commands");
        }
    }
    declare(parser, common_options(), "Options of every command");
    for (CLI::Option* option : parser.get_options()) {
        option->description(support::wrap(option->get_description(), columns - names_columns));
    }
    return parser.help();
}

}  // namespace backlog::cli
