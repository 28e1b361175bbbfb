#include "index/store/merge.h"

#include <algorithm>
#include <numeric>

namespace backlog {
namespace {

// Enough to amortise a sort, and few enough to stay in the processor's cache.
constexpr size_t window_records_min = 1024;
// With no sort to amortise, few enough to stay in the nearest cache.
constexpr size_t ordered_records_min = 64;
// The carry is sorted again with each window, so it should be a small part of one.
constexpr size_t fresh_per_carry = 3;
// Past this, memory counts for more than that, and the carry may be two thirds of a window.
constexpr size_t fresh_records_max = 1 << 16;

}  // namespace

void Merge::begin(Addresses range, const DeletionVector& deletions) {
    if (window_.size() > 2 * fresh_records_max) {
        *this = Merge();
    }
    range_ = range;
    deletions_ = &deletions;
    table_count_ = 0;
    waiting_.clear();
    started_ = false;
    window_count_ = 0;
    released_ = 0;
    in_order_ = true;
}

void Merge::add_run(const RunReader& reader, uint32_t tables) {
    for (; tables != 0; tables &= tables - 1) {
        const auto which = static_cast<bl_table>(bl_trailing_zeros(tables));
        if (table_count_ == tables_.size()) {
            tables_.emplace_back();
        }
        Table& table = tables_[table_count_];
        if (bl_cursor_open(&table.cursor, reader.core(), which, range_.first, range_.last)) {
            table.reader = &reader;
            table.position = {};
            table.position.start = reader.run().summary.tables[which].first;
            table_count_++;
        }
    }
}

void Merge::add_record(const bl_record& record) {
    reserve(1);
    window_[window_count_] = record;
    extend_window(1);
}

// Takes in the next `count` records of the window's memory, which are in order.
void Merge::extend_window(size_t count) {
    if (in_order_ && count > 0 && window_count_ > 0) {
        const bl_record* next = &window_[window_count_];
        in_order_ = bl_record_compare(next - 1, next, BL_COLUMNS) <= 0;
    }
    window_count_ += count;
}

void Merge::reserve(size_t more_records) {
    if (const size_t needed = window_count_ + more_records; needed > window_.size()) {
        const size_t size = needed + needed / 2;
        if (size > UINT32_MAX) {
            throw std::bad_alloc();
        }
        order_.resize(size);
        identity_.resize(size);
        std::iota(identity_.begin(), identity_.end(), 0);
        sort_scratch_.resize(bl_sort_scratch_words(static_cast<uint32_t>(size)));
        window_.resize(size);
    }
}

// Returns false at the table's end.
bool Merge::take_group(Table& table) {
    reserve(BL_GROUP_RECORDS);
    bl_record* records = &window_[window_count_];
    const size_t count = table.reader->checked(bl_cursor_next(&table.cursor, records));
    if (count == 0) {
        return false;
    }
    table.position = records[count - 1];
    extend_window(deletions_->filter(table.reader->run().serial, records, count));
    return true;
}

void Merge::carry_over() {
    carry_.clear();
    for (size_t rank = released_; rank < window_count_; rank++) {
        carry_.push_back(*bl_sorted(window_.data(), window_order(), rank));
    }
    std::copy(carry_.begin(), carry_.end(), window_.begin());
    window_count_ = carry_.size();
    in_order_ = true;
}

bool Merge::fill_window() {
    const auto further_on = [](const Table* a, const Table* b) {
        return bl_record_compare(&a->position, &b->position, BL_LINE) > 0;
    };
    if (!started_) {
        started_ = true;
        for (Table& table : std::span(tables_).first(table_count_)) {
            waiting_.push_back(&table);
        }
        std::make_heap(waiting_.begin(), waiting_.end(), further_on);
    } else if (waiting_.empty()) {
        return false;
    } else {
        carry_over();
    }

    const size_t carry = window_count_;
    const size_t wanted =
        carry + std::max(carry / 2, std::min(carry * fresh_per_carry, fresh_records_max));
    while (!waiting_.empty() &&
           window_count_ < std::max(wanted, in_order_ ? ordered_records_min : window_records_min)) {
        std::pop_heap(waiting_.begin(), waiting_.end(), further_on);
        if (take_group(*waiting_.back())) {
            std::push_heap(waiting_.begin(), waiting_.end(), further_on);
        } else {
            waiting_.pop_back();
        }
    }
    if (!in_order_) {
        const bl_rows rows = bl_rows_of(window_.data());
        bl_sort(&rows, static_cast<uint32_t>(window_count_), order_.data(), sort_scratch_.data());
    }

    released_ = window_count_;
    if (!waiting_.empty()) {
        // Even the reference at the position may have more records to come.
        const auto complete = [&](const uint64_t& rank) {
            return bl_record_compare(bl_sorted(window_.data(), &rank, 0),
                                     &waiting_.front()->position, BL_LINE) < 0;
        };
        const uint64_t* order = window_order();
        released_ = std::partition_point(order, order + window_count_, complete) - order;
    }
    return true;
}

}  // namespace backlog
