// Answers queries: turns each reference's records into its set of holders, which joins From with
// To, expands clones and masks dropped versions in one step, and clips its window to the range.
//
// Every kept set is in the ids of `order_`, and every memo points to a kept set or to none. Both
// are forgotten together, and only between queries, so equal sets of one query are the same
// pointer. The table of memos always has an empty slot, which ends each search.
#pragma once

#include <array>

#include "base/span_sets.h"
#include "index/store/store.h"

namespace backlog {

class QueryEngine {
public:
    explicit QueryEngine(Store& store) : store_(store) {}

    // Throws STOPPED if the visitor asks to stop.
    void query(std::span<const backlog_range> ranges, uint32_t flags,
               backlog_answer_visitor visitor, void* context);

    uint32_t find_holder(LineId line, Checkpoint version);

private:
    // The holders of a reference that has one life in one line, as nearly all have.
    struct HoldersOfLife {
        bl_life life{};
        const backlog_holder_set* holders = nullptr;
    };

    static constexpr size_t batch_answers = 128;

    void forget_stale_sets();
    void order_ranges(std::span<const backlog_range> ranges);
    const backlog_holder_set* holders_of(ReferenceRecords records);
    const backlog_holder_set* sweep_holders(ReferenceRecords records);
    HoldersOfLife& memo_for(bl_life life);
    const backlog_holder_set* remember(bl_life life, ReferenceRecords records);

    Store& store_;
    std::shared_ptr<const HolderOrder> order_;
    HolderSweep sweep_;
    SpanSets sets_;
    // Open addressing. It starts small, and starts afresh, larger if it may, when a quarter full.
    std::vector<HoldersOfLife> memos_;
    size_t memo_count_ = 0;
    std::vector<uint32_t> range_order_;
    std::array<backlog_answer, batch_answers> batch_;
};

}  // namespace backlog
