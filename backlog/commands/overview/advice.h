// The command that gets each kind of space back.
#pragma once

#include "commands/common/source.h"
#include "commands/overview/overview.h"

namespace backlog::commands {

// By kind: complete, and quoted for a shell. Empty where it is not worth it. None of them deletes
// anything.
using Advice = std::array<std::string, kind_names.size()>;

Advice advise(const Arguments& arguments, const Source& source, const Overview& overview);

}  // namespace backlog::commands
