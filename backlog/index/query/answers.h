// Turns each reference's records into an answer, and hands the answers over in batches.
#pragma once

#include <array>

#include "index/query/holder_sets.h"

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
    static constexpr size_t batch_answers = 128;

    void find_sets();

    HolderSets sets_;
    bool whole_extents_ = false;
    backlog_answer_visitor visitor_ = nullptr;
    void* context_ = nullptr;
    Addresses range_;
    uint32_t range_index_ = 0;
    size_t count_ = 0;
    // The answers before this one have their sets. A later one that has none has its life here.
    size_t complete_ = 0;
    std::array<bl_life, batch_answers> lives_;
    alignas(BL_LINE_BYTES) std::array<backlog_answer, batch_answers> batch_;
};

}  // namespace backlog
