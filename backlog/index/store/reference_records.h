// All the records of one reference, across lines, in sort order. A view into a merge's window.
#pragma once

#include <compare>
#include <optional>

#include "base/core.h"

namespace backlog {

// The columns of a record that are not its reference.
struct Life {
    uint64_t line;
    uint64_t from;
    uint64_t to;

    auto operator<=>(const Life&) const = default;
};

class ReferenceRecords {
public:
    ReferenceRecords(const bl_record* records, const uint64_t* order, size_t count)
        : records_(records), order_(order), count_(count) {}

    [[nodiscard]] size_t size() const { return count_; }
    const bl_record& operator[](size_t index) const { return *bl_sorted(records_, order_, index); }

    // Nearly every reference is one record, or a remove and the add that it ends. Those have fast
    // paths.
    [[nodiscard]] std::optional<Life> single_life() const {
        const bl_record& first = (*this)[0];
        const bl_record& last = (*this)[count_ - 1];
        if (count_ == 1 || (count_ == 2 && first.line == last.line && first.from == 0 &&
                            last.to == 0 && last.from <= first.to)) {
            return Life{first.line, last.from, first.to};
        }
        return std::nullopt;
    }

private:
    const bl_record* records_;
    const uint64_t* order_;
    size_t count_;
};

}  // namespace backlog
