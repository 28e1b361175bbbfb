#include "index/query/scan.h"

#include <algorithm>
#include <cstring>

namespace backlog {
namespace {

// Marks with 1 each row that is not wholly in the range, or whose reference may go on in the next.
BL_HOT void mark_awkward_rows(const bl_columns& columns, size_t rows, Addresses range,
                              uint8_t* __restrict marks) {
    const auto& values = columns.values;
    // Loops of a fixed length suit vector instructions. What they do past `rows` does no harm.
    const uint64_t* words = reinterpret_cast<const uint64_t*>(&values);
    const auto step = [&](size_t column, size_t row) {
        return words[column * BL_GROUP_RECORDS + row] ^ words[column * BL_GROUP_RECORDS + row + 1];
    };
    for (size_t row = 0; row < BL_GROUP_RECORDS; row++) {
        const uint64_t start = values[BL_START][row];
        const bool repeats =
            (step(BL_START, row) | step(BL_INODE, row) | step(BL_OFFSET, row)) == 0;
        marks[row] =
            repeats | (start < range.first) | (start + values[BL_LENGTH][row] - 1 > range.last);
    }
    marks[rows - 1] = 1;
}

}  // namespace

void Scan::run(Addresses range) {
    const auto partitions = store_.database().runs().partitions_in(range);
    const auto is_plain = [&](const std::shared_ptr<RunReader>& reader) {
        const Run& run = reader->run();
        return !store_.database().state().deletions.is_later_than(run.serial) &&
               run.records() == run.summary.tables[BL_TABLE_COMBINED].records;
    };
    if (partitions.empty() || !std::all_of(partitions.begin(), partitions.end(), is_plain)) {
        store_.merge(range).drain([&](ReferenceRecords records) {
            answers_.add(records);
            return true;
        });
        return;
    }
    range_ = range;
    young_ = &store_.merge_young(range);
    next_young_ = young_->next();
    gathered_.clear();
    for (const auto& reader : partitions) {
        reader->scan(BL_TABLE_COMBINED, range, columns_,
                     [&](uint64_t /*position*/, size_t rows) { take_group(rows); });
    }
    if (!gathered_.empty()) {
        answer_gathered();
    }
    answer_young_before(nullptr);
}

bl_record Scan::record_at(size_t row) const {
    bl_record record;
#pragma GCC unroll 10
    for (int column = 0; column < BL_COLUMNS; column++) {
        record.column[column] = columns_.values[column][row];
    }
    return record;
}

void Scan::take_group(size_t rows) {
    const uint64_t* starts = columns_.values[BL_START];
    std::array<uint8_t, BL_GROUP_RECORDS> awkward;
    mark_awkward_rows(columns_, rows, range_, awkward.data());
    const size_t end = starts[rows - 1] <= range_.last
                           ? rows
                           : std::upper_bound(starts, starts + rows, range_.last) - starts;
    for (size_t row = 0; row < end; row++) {
        if (starts[row] + columns_.values[BL_LENGTH][row] <= range_.first) {
            continue;
        }
        if (!gathered_.empty()) {
            const bl_record record = record_at(row);
            if (bl_same_reference(gathered_.data(), &record)) {
                gathered_.push_back(record);
                continue;
            }
            answer_gathered();
        }
        size_t stop = row;
        if (awkward[row] == 0) {
            stop =
                static_cast<uint8_t*>(std::memchr(&awkward[row], 1, rows - row)) - awkward.data();
        }
        if (next_young_.size() > 0 && stop > row && starts[stop - 1] >= next_young_[0].start) {
            stop = std::lower_bound(starts + row, starts + stop, next_young_[0].start) - starts;
        }
        answers_.add_rows(columns_, row, stop);
        row = stop;
        if (row < end && starts[row] + columns_.values[BL_LENGTH][row] > range_.first) {
            gathered_.push_back(record_at(row));
        }
    }
}

// Null is no limit.
void Scan::answer_young_before(const bl_record* limit) {
    for (; next_young_.size() > 0 &&
           (limit == nullptr || bl_record_compare(&next_young_[0], limit, BL_LINE) < 0);
         next_young_ = young_->next()) {
        answers_.add(next_young_);
    }
}

void Scan::answer_gathered() {
    answer_young_before(gathered_.data());
    if (next_young_.size() > 0 && bl_same_reference(&next_young_[0], gathered_.data())) {
        for (size_t index = 0; index < next_young_.size(); index++) {
            gathered_.push_back(next_young_[index]);
        }
        // A sum needs no order, but a remove before its add is known for a single life.
        std::swap(gathered_.front(), gathered_.back());
        next_young_ = young_->next();
    }
    while (gathered_order_.size() < gathered_.size()) {
        gathered_order_.push_back(gathered_order_.size());
    }
    answers_.add({{gathered_.data(), gathered_order_.data(), gathered_.size()}});
    gathered_.clear();
}

}  // namespace backlog
