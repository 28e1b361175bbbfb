// Arithmetic on lists of ranges.
#pragma once

#include <backlog/backlog.h>

#include <algorithm>
#include <vector>

namespace backlog {

// A range that runs past the last address ends there.
inline uint64_t end_of(backlog_range range) {
    return range.start + std::min(range.length, UINT64_MAX - range.start);
}

// Sorts ranges, merges those that touch and drops empty ones. Returns their total length.
inline uint64_t coalesce(std::vector<backlog_range>& ranges) {
    // Callers often append to what they have coalesced before.
    const auto fresh = std::ranges::is_sorted_until(ranges, {}, &backlog_range::start);
    std::ranges::sort(fresh, ranges.end(), {}, &backlog_range::start);
    std::ranges::inplace_merge(ranges, fresh, {}, &backlog_range::start);
    size_t kept = 0;
    uint64_t total = 0;
    uint64_t end = 0;
    for (const backlog_range range : ranges) {
        const uint64_t from = std::max(range.start, end);
        if (end_of(range) <= from) {
            continue;
        }
        if (kept == 0 || from > end) {
            ranges[kept++] = {from, 0};
        }
        end = end_of(range);
        ranges[kept - 1].length += end - from;
        total += end - from;
    }
    ranges.resize(kept);
    return total;
}

}  // namespace backlog
