#include "index/query/answers.h"

#include <algorithm>
#include <utility>

namespace backlog {
namespace {

// Fills in all but the holders and the range. Returns false if the window misses the range.
bool fill_answer(const bl_record& record, Addresses range, backlog_answer& answer) {
    const uint64_t used = bl_record_window(&record);
    answer.start = record.start;
    answer.length = record.length;
    answer.inode = record.inode;
    answer.offset = record.offset;
    answer.skip = record.skip;
    answer.used = used;
    answer.flags = static_cast<uint32_t>(record.flags);
    answer.part_offset = record.offset;
    answer.part_length = used;
    if ((record.flags & BACKLOG_COMPRESSED) != 0) {
        return true;
    }
    const uint64_t window_start = record.start + record.skip;
    const uint64_t first = std::max(window_start, range.first);
    const uint64_t last = std::min(window_start + used - 1, range.last);
    if (first > last) {
        answer.part_length = 0;
        return false;
    }
    answer.part_offset += first - window_start;
    answer.part_length = last - first + 1;
    return true;
}

}  // namespace

void Answers::begin(const std::shared_ptr<const HolderOrder>& order, bool whole_extents,
                    backlog_answer_visitor visitor, void* context) {
    sets_.begin_query(order);
    whole_extents_ = whole_extents;
    visitor_ = visitor;
    context_ = context;
    count_ = complete_ = 0;
}

void Answers::add(ReferenceRecords records) {
    backlog_answer& answer = batch_[count_];
    if (!fill_answer(records[0], range_, answer) && !whole_extents_) {
        return;
    }
    answer.range = range_index_;
    answer.holders = nullptr;
    if (!bl_single_life(&records, &lives_[count_])) {
        answer.holders = sets_.of(records);
        if (answer.holders == nullptr) {
            return;
        }
    }
    if (++count_ == batch_.size()) {
        deliver();
    }
}

// Sets are seldom in the nearest cache. In a loop of their own, the waits for them overlap.
void Answers::find_sets() {
    size_t kept = complete_;
    for (size_t index = complete_; index < count_; index++) {
        backlog_answer& answer = batch_[index];
        if (answer.holders == nullptr) {
            answer.holders = sets_.of(lives_[index]);
        }
        if (answer.holders != nullptr) {
            if (kept != index) {
                batch_[kept] = answer;
            }
            kept++;
        }
    }
    count_ = complete_ = kept;
}

void Answers::add_rows(const bl_columns& columns, size_t first_row, size_t end_row) {
    find_sets();
    const auto& values = columns.values;
    const uint32_t range = range_index_;
    std::array<const backlog_holder_set*, BL_GROUP_RECORDS> sets;
    sets_.of_rows(columns, first_row, end_row, sets.data());
    for (size_t row = first_row; row < end_row;) {
        backlog_answer* answer = &batch_[count_];
        for (const size_t end = std::min(end_row, row + batch_.size() - count_); row < end; row++) {
            const backlog_holder_set* holders = sets[row];
            if (holders == nullptr) [[unlikely]] {
                continue;
            }
            // Whoever gets a set reads it.
            __builtin_prefetch(holders);
            const uint64_t length = values[BL_LENGTH][row];
            const uint64_t used = values[BL_USED][row] != 0 ? values[BL_USED][row] : length;
            *answer++ = {.start = values[BL_START][row],
                         .length = length,
                         .inode = values[BL_INODE][row],
                         .offset = values[BL_OFFSET][row],
                         .skip = values[BL_SKIP][row],
                         .used = used,
                         .part_offset = values[BL_OFFSET][row],
                         .part_length = used,
                         .holders = holders,
                         .flags = static_cast<uint32_t>(values[BL_FLAGS][row]),
                         .range = range};
        }
        count_ = complete_ = answer - batch_.data();
        if (count_ == batch_.size()) {
            deliver();
        }
    }
}

void Answers::deliver() {
    find_sets();
    complete_ = 0;
    if (count_ > 0 && visitor_(context_, batch_.data(), std::exchange(count_, 0)) != 0) {
        fail(BACKLOG_STOPPED, "the query was stopped");
    }
}

}  // namespace backlog
