// Answers a wide range. The partitions are in order and hold most records, so they are read by
// column, and most rows become answers as they lie. Only the young records go through the merge.
#pragma once

#include "index/query/answers.h"
#include "index/store/store.h"

namespace backlog {

class Scan {
public:
    Scan(Store& store, Answers& answers) : store_(store), answers_(answers) {}

    void run(Addresses range);

private:
    void take_group(size_t rows);
    [[nodiscard]] bl_record record_at(size_t row) const;
    void answer_young_before(const bl_record* limit);
    void answer_gathered();

    Store& store_;
    Answers& answers_;
    Addresses range_;
    Merge* young_ = nullptr;
    ReferenceRecords next_young_{};
    bl_columns columns_{};
    // The records so far of one reference.
    std::vector<bl_record> gathered_;
    std::vector<uint64_t> gathered_order_;
};

}  // namespace backlog
