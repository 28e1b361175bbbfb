// What a command declares about itself, and the arguments that it is run with.
//
// The parser, the help, the man page, the completions, the C API's parameters and Python's methods
// all follow from the declaration.
#pragma once

#include <backlog/backlog.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "commands/common/output.h"
#include "support/manual.h"

namespace backlog::commands {

enum class Exit { done = 0, negative = 1, error = 2 };

using support::Example;
using support::Option;

class KeptVolume;

struct Arguments {
    std::string source;
    std::vector<std::string> operands;  // What follows SOURCE.
    // Has an entry for each declared option. A flag that is given has one value.
    std::map<std::string, std::vector<std::string>, std::less<>> options;
    KeptVolume* kept = nullptr;  // If the caller has more commands to run on this source.

    [[nodiscard]] const std::vector<std::string>& values(std::string_view option) const;
    [[nodiscard]] bool has(std::string_view option) const { return !values(option).empty(); }
    [[nodiscard]] std::optional<std::string> value(std::string_view option) const;
    // Gives parse(value), and names the option if that fails.
    template <typename Parse>
    [[nodiscard]] auto parsed(std::string_view option, Parse parse) const {
        try {
            return has(option) ? std::optional(parse(values(option).back())) : std::nullopt;
        } catch (const Error& error) {
            throw Error(error.status(), std::string(option) + ": " + error.what());
        }
    }
    // Takes suffixes and hex.
    [[nodiscard]] std::optional<uint64_t> number(std::string_view option) const;
    [[nodiscard]] Format format() const;
};

// The rows that a command gives when `option` is there. The first form without one is its usual,
// and a second is for a database that is not of btrfs.
struct RowForm {
    const rows::Schema* schema;
    std::string_view option;
};

struct Command {
    std::string_view name;
    // As the usage line shows them: empty, "SIZE", "PATH..." or "[RANGE...]". Brackets around all
    // of it allow none, dots allow many, and otherwise there is one at most for each word.
    std::string_view operands;
    std::string_view summary;      // One line, with no full stop.
    std::string_view description;  // Paragraphs, which the help wraps.
    std::vector<Option> options;
    std::vector<Example> examples;
    std::vector<RowForm> forms;
    // Reports an error by throwing backlog::Error.
    Exit (*run)(const Arguments& arguments);
    bool has_metrics = false;  // Whether it takes --format prometheus.
};

// In the order of list.def.
std::span<const Command> all_commands();

// Refuses a name that none of them has.
const Command& find_command(std::span<const Command> among, std::string_view name);

// What is wrong with the number of operands, or an empty string.
std::string find_fault_in_operands(const Command& command, const Arguments& arguments);

// Every command takes these.
std::span<const Option> common_options();

// For a C call. They borrow from `words`.
std::vector<const char*> c_strings(const std::vector<std::string>& words);

// How to run another command on `source` for a shell, with the options that say where it all is.
std::string own_command(const Arguments& arguments, std::string_view name, std::string_view source);

// Throws the error for arguments that make no sense together.
[[noreturn]] void refuse(const std::string& message);

}  // namespace backlog::commands
