// Writes a man page, in the macros of man(7).
#include "support/manual.h"

#include <fmt/core.h>
#include <backlog/backlog.hpp>

#include <algorithm>

#include "support/text.h"

namespace backlog::support {
namespace {

// Text that troff prints as it is, and that can be pasted into a shell.
std::string roff(std::string_view text) {
    std::string out;
    for (const char byte : text) {
        if (byte == '.' && (out.empty() || out.back() == '\n')) {
            out += "\\&";
        }
        out += byte == '-'    ? "\\-"
               : byte == '\\' ? "\\e"
               : byte == '\'' ? "\\(aq"
               : byte == '`'  ? "\\(ga"
               : byte == '~'  ? "\\(ti"
                              : std::string(1, byte);
    }
    return out;
}

std::string roff_paragraphs(std::string_view prose) {
    std::string out;
    while (!prose.empty()) {
        const size_t end = std::min(prose.find("\n\n"), prose.size());
        out += fmt::format("{}{}\n", out.empty() ? "" : ".PP\n", roff(prose.substr(0, end)));
        prose.remove_prefix(std::min(end + 2, prose.size()));
    }
    return out;
}

std::string roff_options(std::span<const Option> options) {
    std::string out;
    for (const Option& option : options) {
        const std::string value =
            option.value.empty() ? "" : fmt::format(" \\fI{}\\fR", roff(option.value));
        const std::string letter =
            option.letter.empty() ? "" : fmt::format("\\fB{}\\fR, ", roff(option.letter));
        out += fmt::format(".TP\n{}\\fB{}\\fR{}\n{}\n", letter, roff(option.name), value,
                           roff(option.help));
    }
    return out;
}

std::string roff_command(std::string_view program, const Manual::Command& command) {
    std::string out = fmt::format(".SS {}\n", roff(trim(command.name + ' ' + command.operands)));
    out += roff_paragraphs(fmt::format("{}.\n\n{}", command.summary, command.description));
    out += roff_options(command.options);
    for (const Example& example : command.examples) {
        out += fmt::format(".PP\n{}:\n.RS 4\n.EX\n{} {} {}\n.EE\n.RE\n", roff(example.purpose),
                           roff(program), command.name, roff(example.arguments));
    }
    if (!command.verbatim.empty()) {
        out += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command.verbatim));
    }
    return out;
}

}  // namespace

std::string man_page(const Manual& manual) {
    const std::string program = roff(manual.program);
    std::string title = program;
    std::ranges::transform(title, title.begin(), [](char byte) { return std::toupper(byte); });
    std::string out = fmt::format(
        ".TH {0} 1 \"\" \"Backlog {1}\"\n.nr HY 0\n.nh\n.ad l\n"
        ".SH NAME\n{2} \\- {3}\n"
        ".SH SYNOPSIS\n.B {2}\n\\fICOMMAND\\fR [\\fIARGUMENT\\fR...] [\\fIOPTION\\fR...]\n"
        ".SH DESCRIPTION\n{4}.SH OPTIONS\n",
        title, backlog_release(), program, roff(manual.summary),
        roff_paragraphs(manual.description));
    out += roff_options(manual.common_options) + roff_options(program_options) + ".SH COMMANDS\n";
    for (const Manual::Command& command : manual.commands) {
        out += roff_command(manual.program, command);
    }
    for (const Manual::Section& section : manual.closing_sections) {
        out += fmt::format(".SH {}\n{}", section.heading, roff_paragraphs(section.prose));
    }
    return out;
}

std::optional<std::string> generation_asked(const std::vector<std::string>& words) {
    const std::string name(generate_option.name);
    if (words.empty() || !(words[0] == name || words[0].starts_with(name + '='))) {
        return std::nullopt;
    }
    std::string rest = words[0].substr(std::min(name.size() + 1, words[0].size()));
    for (const std::string& word : std::span(words).subspan(1)) {
        rest += (rest.empty() ? "" : " ") + word;
    }
    return rest;
}

std::string generate(const Manual& manual, std::string_view kind) {
    if (kind == "man") {
        return man_page(manual);
    }
    if (kind == "bash") {
        return bash_completions(manual);
    }
    if (kind == "zsh") {
        return zsh_completions(manual);
    }
    throw Error(BACKLOG_INVALID, fmt::format("{} takes {}, not {}", generate_option.name,
                                             generate_option.value, in_quotes(kind)));
}

}  // namespace backlog::support
