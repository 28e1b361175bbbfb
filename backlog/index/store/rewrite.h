// Merges and joins the records that start in a range, from some runs, into new run files.
#pragma once

#include "index/store/database.h"
#include "index/store/holder_order.h"

namespace backlog {

struct RewriteTask {
    Addresses starts;
    std::vector<std::shared_ptr<RunReader>> inputs;
    // A new run begins at the first new start after this many records.
    uint64_t run_records_max = UINT64_MAX;
    // Sizes the Bloom filter. 0 for none.
    uint64_t bloom_records = 0;
    // Large work is cut by address, for this many threads at most. Each piece has runs of its own.
    uint32_t threads = 1;
    // Hears now and then, in the caller's thread, how many more records were read. It may throw.
    std::function<void(uint64_t)> on_records;
};

// Returns the new runs in address order, synced but not yet published. They take the serials after
// `last_serial`, which moves on.
std::vector<Run> rewrite(const Database& database, const HolderOrder& order,
                         const RewriteTask& task, Serial& last_serial);

}  // namespace backlog
