// The commands' declarations in the terms of commands.h, and arguments in those terms.
#pragma once

#include <backlog/commands.h>

#include "commands/common/command.h"

namespace backlog::commands {

// Stands for the options that a session takes.
const Command& session_command();

const backlog_command& description_of(const Command& command);
const backlog_schema& description_of(const rows::Schema& schema);

// Adds to `arguments`, and refuses what the command does not declare.
void take_arguments(const Command& command, std::span<const backlog_argument> given,
                    Arguments& arguments);

// Commands speak of their parameters as options. This turns --keep-last into `keep_last`.
std::string with_parameter_names(const Command& command, std::string_view message);

}  // namespace backlog::commands
