// Prints --help from the commands' declarations, wrapped to the terminal.
#pragma once

#include "query-cli/command.h"

namespace backlog::cli {

void print_overview();
void print_help(const Command& command);

}  // namespace backlog::cli
