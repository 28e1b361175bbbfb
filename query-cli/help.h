// Describes the program from the commands' declarations: as --help, and as a manual.
#pragma once

#include "query-cli/command.h"

namespace backlog::cli {

void print_overview();
void print_help(const Command& command);

support::Manual manual();

}  // namespace backlog::cli
