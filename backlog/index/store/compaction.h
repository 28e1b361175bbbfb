// Decides what to compact, and publishes its results.
//
// There are two kinds. Folding rewrites the partitions that have changed, and leaves no young run.
// It costs as much as those partitions, so it waits until the young records are a fair share of the
// old. Until then, merging the smaller young runs with each other keeps their number down. Both
// rewrite a record about once for each doubling of the data around it.
#pragma once

#include <backlog/backlog.h>

#include "index/store/database.h"
#include "index/store/holder_order.h"
#include "index/store/progress.h"

namespace backlog {

// Does no I/O.
bool compaction_due(const Database& database);

// All changes must be committed. `partition_records` may be 0, for a size that suits the index.
void compact(Database& database, const HolderOrder& order, backlog_compaction how,
             uint64_t partition_records, uint32_t threads, const Progress& progress);

}  // namespace backlog
