// Turns each reference's records into an answer, and hands the answers over in batches. Finding the
// set of holders joins From with To, expands clones and masks dropped versions in one step.
//
// Every kept set is in the ids of `order_`, and every memo points to a kept set or to none. Both
// are forgotten together, and only between queries, so equal sets of one query are the same
// pointer. The table of memos always has an empty slot, which ends each search.
#pragma once

#include <array>

#include "base/span_sets.h"
#include "index/store/holder_order.h"

namespace backlog {

class Answers {
public:
    void begin(const std::shared_ptr<const HolderOrder>& order, bool whole_extents,
               backlog_answer_visitor visitor, void* context);
    void begin_range(Addresses range, uint32_t index) {
        range_ = range;
        range_index_ = index;
    }

    // These throw STOPPED if the visitor asks to stop.
    void add(ReferenceRecords records);
    // Each of these rows is a reference's only record, and lies wholly in the range.
    void add_rows(const bl_columns& columns, size_t first_row, size_t end_row);
    void deliver();

private:
    // The holders of a reference that has one life in one line, as nearly all have.
    struct HoldersOfLife {
        bl_life life{};
        const backlog_holder_set* holders = nullptr;
    };

    static constexpr size_t batch_answers = 128;

    const backlog_holder_set* sweep_holders(ReferenceRecords records);
    const backlog_holder_set* holders_of(bl_life life);
    const backlog_holder_set* search_memos(bl_life life);
    void forget_memos(size_t slots);

    std::shared_ptr<const HolderOrder> order_;
    HolderSweep sweep_;
    SpanSets sets_;
    // The first is empty, which no life is: it has a `from` or a `to`.
    std::vector<HoldersOfLife> memos_;
    // Places in `memos_`, by open addressing. Both start afresh, larger if they may, when crowded.
    std::vector<uint16_t> memo_slots_;
    uint32_t slot_shift_ = 0;

    bool whole_extents_ = false;
    backlog_answer_visitor visitor_ = nullptr;
    void* context_ = nullptr;
    Addresses range_;
    uint32_t range_index_ = 0;
    size_t count_ = 0;
    alignas(BL_LINE_BYTES) std::array<backlog_answer, batch_answers> batch_;
};

}  // namespace backlog
