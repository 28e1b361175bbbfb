#include "index/query/answers.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace backlog {
namespace {

// Sets are kept from one query to the next until they take this much.
constexpr size_t kept_set_bytes_max = 16 << 20;
constexpr size_t memo_slots_min = 1 << 10;
constexpr size_t memo_slots_max = 1 << 18;
constexpr size_t slots_per_memo = 8;

bool same_life(bl_life a, bl_life b) {
    return ((a.line ^ b.line) | (a.from ^ b.from) | (a.to ^ b.to)) == 0;
}

uint64_t hash_of(bl_life life) {
    return (life.line << 40 ^ life.to << 20 ^ life.from) * 0x9e3779b97f4a7c15;
}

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
    if (order != order_ || sets_.memory_bytes() > kept_set_bytes_max) {
        forget_memos(memo_slots_min);
        sets_.clear();
        order_ = order;
    }
    whole_extents_ = whole_extents;
    visitor_ = visitor;
    context_ = context;
    count_ = 0;
}

void Answers::forget_memos(size_t slots) {
    memos_.reserve(slots / slots_per_memo);
    memo_slots_.assign(slots, 0);
    memos_.resize(1);
    slot_shift_ = 64 - bl_trailing_zeros(slots);
}

const backlog_holder_set* Answers::sweep_holders(ReferenceRecords records) {
    return sets_.pointer(sets_.intern(sweep_.holders(*order_, records)));
}

[[gnu::always_inline]] inline const backlog_holder_set* Answers::holders_of(bl_life life) {
    const HoldersOfLife& memo = memos_[memo_slots_[hash_of(life) >> slot_shift_]];
    if (same_life(memo.life, life)) [[likely]] {
        return memo.holders;
    }
    return search_memos(life);
}

const backlog_holder_set* Answers::search_memos(bl_life life) {
    if (memos_.size() == memo_slots_.size() / slots_per_memo) {
        forget_memos(std::min(memo_slots_.size() * 4, memo_slots_max));
    }
    size_t slot = hash_of(life) >> slot_shift_;
    for (; memo_slots_[slot] != 0; slot = (slot + 1) & (memo_slots_.size() - 1)) {
        if (const HoldersOfLife& memo = memos_[memo_slots_[slot]]; same_life(memo.life, life)) {
            return memo.holders;
        }
    }
    bl_record record{};
    record.line = life.line;
    record.from = life.from;
    record.to = life.to;
    const uint64_t only = 0;
    const backlog_holder_set* holders = sweep_holders({{&record, &only, 1}});
    assert(holders == nullptr || holders->spans().back().end <= order_->holders().size());
    memo_slots_[slot] = static_cast<uint16_t>(memos_.size());
    memos_.push_back({life, holders});
    return holders;
}

void Answers::add(ReferenceRecords records) {
    backlog_answer& answer = batch_[count_];
    if (!fill_answer(records[0], range_, answer) && !whole_extents_) {
        return;
    }
    answer.range = range_index_;
    bl_life life;
    answer.holders = bl_single_life(&records, &life) ? holders_of(life) : sweep_holders(records);
    // A branch, so that the next answer need not wait to learn where it goes.
    if (answer.holders != nullptr && ++count_ == batch_.size()) {
        deliver();
    }
}

void Answers::add_rows(const bl_columns& columns, size_t first_row, size_t end_row) {
    const auto& values = columns.values;
    const uint32_t range = range_index_;
    for (size_t row = first_row; row < end_row;) {
        backlog_answer* answer = &batch_[count_];
        for (const size_t end = std::min(end_row, row + batch_.size() - count_); row < end; row++) {
            const backlog_holder_set* holders =
                holders_of({values[BL_LINE][row], values[BL_FROM][row], values[BL_TO][row]});
            if (holders == nullptr) [[unlikely]] {
                continue;
            }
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
        count_ = answer - batch_.data();
        if (count_ == batch_.size()) {
            deliver();
        }
    }
}

void Answers::deliver() {
    if (count_ > 0 && visitor_(context_, batch_.data(), std::exchange(count_, 0)) != 0) {
        fail(BACKLOG_STOPPED, "the query was stopped");
    }
}

}  // namespace backlog
