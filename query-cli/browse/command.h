// The one command that is the program's own, since it needs a terminal.
#pragma once

#include "commands/common/command.h"

namespace backlog::cli {

commands::Command browse_command();

}  // namespace backlog::cli
