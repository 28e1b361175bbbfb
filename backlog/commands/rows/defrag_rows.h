// Prints a defragmentation plan, or what became of it.
#pragma once

#include <backlog/btrfs_defrag.h>

#include "commands/common/output.h"

namespace backlog::commands {

// Gives a notice if the plan leaves any owner in more fragments than it has.
void warn_of_worse(backlog_btrfs* volume, const backlog_btrfs_defrag& plan);

// Returns how many files are skipped.
size_t print_defrag(backlog_btrfs* volume, const backlog_btrfs_defrag& plan, Format format,
                    bool applied);

}  // namespace backlog::commands
