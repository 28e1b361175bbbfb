// Reads every run from the disk, and holds it against its checksums, its summary and its own index.
#pragma once

#include "index/store/database.h"
#include "index/store/progress.h"

namespace backlog {

// Throws DAMAGED, naming the file, at the first fault.
void check_runs(const Database& database, const Progress& progress);

}  // namespace backlog
