// The overview for people: one screen of 80 columns.
#pragma once

#include "commands/overview/advice.h"

namespace backlog::commands {

void print_screen(const Source& source, const Overview& overview, const Advice& advice);

}  // namespace backlog::commands
