// Turns the words of a command line into a command and its arguments.
#pragma once

#include <string>
#include <vector>

#include "commands/common/command.h"

namespace backlog::cli {

using namespace commands;

// The library's, and `browse`.
std::span<const Command> program_commands();

struct Invocation {
    enum class Action { run, help, version, generate };

    Action action = Action::run;
    const Command* command = nullptr;  // May be null, unless the action is to run it.
    Arguments arguments;
    std::string generated;  // The value of --generate.
};

// `words` leaves out the program's name. Options may stand anywhere, and `--` ends them.
Invocation parse_command_line(std::vector<std::string> words);

// The usage line and the options of `command`. For null, those of the program, and its commands.
std::string describe_usage(const Command* command, size_t columns);

}  // namespace backlog::cli
