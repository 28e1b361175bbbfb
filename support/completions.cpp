// Writes completions for bash and zsh. Operands complete as files.
#include <fmt/core.h>

#include <algorithm>

#include "support/manual.h"

namespace backlog::support {
namespace {

std::string replaced(std::string_view text, char from, char to) {
    std::string out(text);
    std::ranges::replace(out, from, to);
    return out;
}

bool takes_file(const Option& option) {
    return option.value == "FILE" || option.value == "PATH";
}

// The options that may follow a command, or with null, that may come before one.
std::vector<Option> options_of(const Manual& manual, const Manual::Command* command) {
    std::vector<Option> all(manual.common_options.begin(), manual.common_options.end());
    if (command == nullptr) {
        all.insert(all.end(), program_options.begin(), program_options.end());
    } else {
        all.insert(all.end(), command->options.begin(), command->options.end());
        all.push_back(program_options.front());
    }
    return all;
}

// The branches of a `case` on "COMMAND PREVIOUS WORD".
std::string bash_branches(std::string_view command, std::span<const Option> options) {
    std::string out;
    std::string names;
    for (const Option& option : options) {
        names += fmt::format("{}{}", names.empty() ? "" : " ", option.name);
        if (option.value.empty()) {
            continue;
        }
        const std::string action = option.is_choice()
                                       ? fmt::format("words='{}'", replaced(option.value, '|', ' '))
                                   : option.value == "DIR" ? "compopt -o dirnames"
                                   : takes_file(option)    ? "compopt -o default"
                                                           : ":";
        out += fmt::format("    '{} {} '*) {} ;;\n", command, option.name, action);
    }
    return out + fmt::format("    '{} '*' -'*) words='{}' ;;\n", command, names);
}

// For a description inside single quotes, in an argument of _arguments or _describe.
std::string zsh_text(std::string_view text) {
    std::string out;
    for (const char byte : text.substr(0, text.find(". "))) {
        if (std::string_view("[]:\\").find(byte) != std::string_view::npos) {
            out += '\\';
        }
        out += byte == '\'' ? "'\\''" : std::string(1, byte);
    }
    return out.ends_with('.') ? out.substr(0, out.size() - 1) : out;
}

std::string zsh_specs(std::span<const Option> options) {
    std::string out;
    for (const Option& option : options) {
        const std::string action = option.is_choice()
                                       ? fmt::format("({})", replaced(option.value, '|', ' '))
                                   : option.value == "DIR" ? "_files -/"
                                   : takes_file(option)    ? "_files"
                                                           : " ";
        const bool flag = option.value.empty();
        out += fmt::format(" \\\n        '{}{}{}[{}]{}'", option.repeats ? "*" : "", option.name,
                           flag ? "" : "=", zsh_text(option.help),
                           flag ? "" : fmt::format(":{}:{}", zsh_text(option.value), action));
    }
    return out;
}

}  // namespace

std::string bash_completions(const Manual& manual) {
    std::string names;
    std::string branches = bash_branches("", options_of(manual, nullptr));
    for (const Manual::Command& command : manual.commands) {
        names += fmt::format("{}{}", names.empty() ? "" : " ", command.name);
        branches += bash_branches(command.name, options_of(manual, &command));
    }
    return fmt::format(R"(# shellcheck shell=bash
# Written by `{0} --generate bash`.
_{1}() {{
    local commands='{2}' command='' previous=$3 words='' each
    for each in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        if [[ -z $command && " $commands " == *" $each "* ]]; then
            command=$each
        fi
    done
    # In --option=value, bash makes a word of the sign.
    if [[ $previous == = ]]; then
        previous=${{COMP_WORDS[COMP_CWORD - 2]}}
    fi
    case "$command $previous $2" in
{3}    ' '*) words=$commands ;;
    *) compopt -o default ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -F _{1} {0}
)",
                       manual.program, replaced(manual.program, '-', '_'), names, branches);
}

std::string zsh_completions(const Manual& manual) {
    std::string summaries;
    std::string branches;
    for (const Manual::Command& command : manual.commands) {
        summaries += fmt::format("    '{}:{}'\n", command.name, zsh_text(command.summary));
        branches += fmt::format("{})\n    _arguments -S{} \\\n        '*:file:_files'\n    ;;\n",
                                command.name, zsh_specs(options_of(manual, &command)));
    }
    return fmt::format(R"(#compdef {0}
# Written by `{0} --generate zsh`.
local context state state_descr line
local -A opt_args
local -a summaries=(
{1})

_arguments -A '-*'{2} \
        '1:command:{{_describe command summaries}}' '*::argument:->argument' && return
[[ $state == argument ]] || return

case $words[1] in
{3}esac
)",
                       manual.program, summaries, zsh_specs(options_of(manual, nullptr)), branches);
}

}  // namespace backlog::support
