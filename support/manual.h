// A program's description of itself, from which its man page and shell completions are written.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace backlog::support {

struct Option {
    std::string_view name;  // With its dashes.
    // Empty for a flag. "a|b|c" allows only those words. FILE, PATH and DIR complete as such.
    std::string_view value;
    std::string_view help;
    bool repeats = false;
    std::string_view letter;  // A short form, with its dash.

    [[nodiscard]] bool is_choice() const { return value.find('|') != std::string_view::npos; }
};

struct Example {
    std::string_view purpose;
    std::string_view arguments;  // What follows the command's name.
};

// Prose is in paragraphs, with an empty line between them.
struct Manual {
    struct Command {
        std::string name;
        std::string operands;  // As the usage line shows them.
        std::string summary;   // One line, with no full stop.
        std::string description;
        std::vector<Option> options;
        std::vector<Example> examples;
        std::string verbatim;  // Lines that are laid out already.
    };

    struct Section {
        std::string_view heading;
        std::string_view prose;
    };

    std::string_view program;
    std::string_view summary;
    std::string description;
    std::vector<Command> commands;
    std::span<const Option> common_options;  // Every command takes these.
    std::vector<Section> closing_sections;
};

inline constexpr Option generate_option{"--generate", "man|bash|zsh",
                                        "Print the man page, or a shell's completions."};

// What every program takes in place of a command.
inline constexpr std::array program_options{
    Option{"--help", "", "Describe the program, or a command with its examples. So does -h."},
    Option{"--version", "", "Print the release."},
    generate_option,
};

// The value of --generate, if that is what the words after the program's name ask for.
std::optional<std::string> generation_asked(const std::vector<std::string>& words);

// `kind` is a value of --generate. Throws backlog::Error for any other.
std::string generate(const Manual& manual, std::string_view kind);

// The writers behind it.
std::string man_page(const Manual& manual);
std::string bash_completions(const Manual& manual);
std::string zsh_completions(const Manual& manual);

}  // namespace backlog::support
