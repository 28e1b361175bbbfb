#include "commands/api/descriptions.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <sstream>

#include "base/arguments.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

std::string parameter_name(std::string_view option) {
    std::string name(option.substr(2));
    std::ranges::replace(name, '-', '_');
    return name;
}

bool declares(const Command& command, std::string_view option) {
    return std::ranges::count(command.options, option, &Option::name) > 0;
}

class Descriptions {
public:
    Descriptions() {
        add(session_command());
        for (const Command& command : all_commands()) {
            add(command);
        }
    }

    std::map<std::string_view, backlog_command> commands;
    std::map<std::string_view, backlog_schema> schemas;

private:
    const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }

    void add(const Command& command) {
        auto& parameters = parameters_.emplace_back();
        for (const Option& option : command.options) {
            parameters.push_back({keep(parameter_name(option.name)),
                                  option.value.empty() ? nullptr : keep(option.value),
                                  keep(with_parameter_names(command, option.help)),
                                  option.repeats ? 1U : 0U});
        }
        auto& forms = forms_.emplace_back();
        for (const auto& [schema, option] : command.forms) {
            forms.push_back(
                {option.empty() ? nullptr : keep(parameter_name(option)), add(*schema)});
        }
        commands[command.name] = {
            keep(command.name),    keep(command.operands),
            keep(command.summary), keep(with_parameter_names(command, command.description)),
            parameters.data(),     parameters.size(),
            forms.data(),          forms.size()};
    }

    const backlog_schema* add(const rows::Schema& schema) {
        // By rows::Type.
        constexpr std::array<uint32_t, 6> types{BACKLOG_TYPE_NUMBER, BACKLOG_TYPE_SIZE,
                                                BACKLOG_TYPE_FLAG,   BACKLOG_TYPE_TEXT,
                                                BACKLOG_TYPE_NAME,   BACKLOG_TYPE_NUMBERS};
        const auto [place, is_new] = schemas.try_emplace(schema.name);
        if (is_new) {
            auto& fields = fields_.emplace_back();
            for (const auto& [field, type, optional] : schema.columns) {
                fields.push_back(
                    {keep(field), types.at(static_cast<size_t>(type)), optional ? 1U : 0U});
            }
            place->second = {keep(schema.name), fields.data(), fields.size()};
        }
        return &place->second;
    }

    std::deque<std::string> texts_;
    std::deque<std::vector<backlog_parameter>> parameters_;
    std::deque<std::vector<backlog_form>> forms_;
    std::deque<std::vector<backlog_field>> fields_;
};

// Never destroyed, since a command may still be running when the process exits.
const Descriptions& descriptions() {
    static const auto* const all = new Descriptions();
    return *all;
}

const Option& option_named(const Command& command, std::string_view name) {
    std::string names;
    for (const Option& option : command.options) {
        if (parameter_name(option.name) == name) {
            return option;
        }
        names +=
            fmt::format("{}{}", names.empty() ? "; it has " : ", ", parameter_name(option.name));
    }
    refuse(fmt::format("{} has no parameter {}{}", command.name, support::in_quotes(name), names));
}

bool is_among_choices(const Option& option, std::string_view value) {
    std::istringstream choices{std::string(option.value)};
    for (std::string choice; std::getline(choices, choice, '|');) {
        if (choice == value) {
            return true;
        }
    }
    return false;
}

void take_option(const Option& option, const backlog_argument& argument,
                 std::vector<std::string>& values) {
    const auto refuse_if = [&](bool is_wrong, std::string_view fault) {
        if (is_wrong) {
            refuse(fmt::format("`{}` {}", argument.name, fault));
        }
    };
    refuse_if(!values.empty() && !option.repeats, "may be given only once");
    if (option.value.empty()) {
        refuse_if(argument.value != nullptr, "is a flag, and takes no value");
        values.emplace_back("true");
        return;
    }
    refuse_if(argument.value == nullptr || *argument.value == '\0', "needs a value");
    refuse_if(option.is_choice() && !is_among_choices(option, argument.value),
              fmt::format("takes {}, not {}", option.value, support::in_quotes(argument.value)));
    values.emplace_back(argument.value);
}

}  // namespace

const Command& session_command() {
    static const auto* const session = [] {
        auto* command = new Command{.name = "open",
                                    .operands = "",
                                    .summary = "Name the source of commands",
                                    .description = "",
                                    .options = {common_options().begin(), common_options().end()}};
        std::erase_if(command->options, [](const Option& each) { return each.name == "--format"; });
        return command;
    }();
    return *session;
}

const backlog_command& description_of(const Command& command) {
    return descriptions().commands.at(command.name);
}

const backlog_schema& description_of(const rows::Schema& schema) {
    return descriptions().schemas.at(schema.name);
}

void take_arguments(const Command& command, std::span<const backlog_argument> given,
                    Arguments& arguments) {
    for (const Option& option : command.options) {
        arguments.options.try_emplace(std::string(option.name));
    }
    for (const backlog_argument& argument : given) {
        if (argument.name == nullptr) {
            arguments.operands.emplace_back(&required(argument.value, "an operand's value"));
        } else {
            const Option& option = option_named(command, argument.name);
            take_option(option, argument, arguments.options.find(option.name)->second);
        }
    }
    if (const std::string fault = find_fault_in_operands(command, arguments); !fault.empty()) {
        refuse(fmt::format("{}: {}", command.name, fault));
    }
}

std::string with_parameter_names(const Command& command, std::string_view message) {
    std::string result;
    char quote = '\0';  // Within quotes, and after the program's name, a command line is meant.
    const size_t end = std::min(message.find(": backref-query "), message.size());
    size_t at = 0;
    while (at < end) {
        const bool starts_word = at == 0 || message[at - 1] == ' ' || message[at - 1] == '(';
        if (quote == '\0' && starts_word && message.substr(at).starts_with("--")) {
            const std::string_view option = message.substr(
                at, message.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at) - at);
            if (declares(command, option) || declares(session_command(), option)) {
                result += fmt::format("`{}`", parameter_name(option));
                at += option.size();
                continue;
            }
        }
        const char byte = message[at++];
        if (byte == quote) {
            quote = '\0';
        } else if (quote == '\0' && starts_word && (byte == '\'' || byte == '`')) {
            quote = byte;
        }
        result += byte;
    }
    return result.append(message.substr(at));
}

}  // namespace backlog::commands
