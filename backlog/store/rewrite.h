// Merges and joins the records that start in a range, from some runs, into new run files.
#pragma once

#include <atomic>

#include "store/database.h"
#include "store/holder_order.h"

namespace backlog {

struct RewriteTask {
    Addresses starts;
    std::vector<std::shared_ptr<RunReader>> inputs;
    // A new run begins at the first new start after this many records.
    uint64_t run_records_max = UINT64_MAX;
    // Sizes the Bloom filter. 0 for none.
    uint64_t bloom_records = 0;
};

// Reads the database's state and changes nothing in it, so that tasks can run side by side.
class Rewriter {
public:
    Rewriter(const Database& database, const HolderOrder& order)
        : database_(database), order_(order), last_serial_(raw(database.state().last_serial)) {}

    // Returns the new runs in address order, synced. Safe to call from several threads.
    std::vector<Run> rewrite(const RewriteTask& task);

    [[nodiscard]] Serial last_serial() const { return Serial{last_serial_.load()}; }

private:
    const Database& database_;
    const HolderOrder& order_;
    std::atomic<uint64_t> last_serial_;
};

}  // namespace backlog
