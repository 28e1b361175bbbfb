// Prints a defragmentation plan, or what became of it.
#pragma once

#include <backlog/btrfs_defrag.h>

#include "query-cli/output/rows.h"

namespace backlog::cli {

// Returns how many files are skipped.
size_t print_defrag(backlog_btrfs* volume, const backlog_btrfs_defrag& plan, Format format,
                    bool applied);

}  // namespace backlog::cli
