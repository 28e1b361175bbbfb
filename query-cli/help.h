// Describes the program from the commands' declarations: as --help, and as a manual.
#pragma once

#include "commands/common/command.h"

namespace backlog::cli {

using namespace commands;

void print_overview();
void print_help(const Command& command);

support::Manual manual();

}  // namespace backlog::cli
