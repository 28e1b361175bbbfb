// Sets of holder ids as ascending, non-empty spans with gaps between them, as the index gives them.
#pragma once

#include <backlog/backlog.h>

#include <algorithm>
#include <span>
#include <vector>

namespace backlog::btrfs {

using Spans = std::vector<backlog_holder_span>;
using SpanView = std::span<const backlog_holder_span>;

inline bool contains(SpanView set, uint32_t id) {
    const auto after = std::ranges::upper_bound(set, id, {}, &backlog_holder_span::end);
    return after != set.end() && after->first <= id;
}

inline uint32_t count_holders(SpanView set) {
    uint32_t count = 0;
    for (const backlog_holder_span& span : set) {
        count += span.end - span.first;
    }
    return count;
}

// The ids for which keep(in `left`, in `right`) holds. keep(false, false) must not.
template <typename Keep>
Spans combine(SpanView left, SpanView right, Keep keep) {
    // Even edges open a span and odd ones close it, so parity tells whether a set is open.
    const auto edge = [](SpanView set, size_t number) -> uint64_t {
        if (number == 2 * set.size()) {
            return UINT64_MAX;
        }
        return number % 2 == 0 ? set[number / 2].first : set[number / 2].end;
    };
    Spans result;
    bool open = false;
    for (size_t l = 0, r = 0; l < 2 * left.size() || r < 2 * right.size();) {
        const uint64_t at = std::min(edge(left, l), edge(right, r));
        l += edge(left, l) == at ? 1 : 0;
        r += edge(right, r) == at ? 1 : 0;
        if (keep(l % 2 == 1, r % 2 == 1) != open) {
            open = !open;
            if (open) {
                result.push_back({static_cast<uint32_t>(at), 0});
            } else {
                result.back().end = static_cast<uint32_t>(at);
            }
        }
    }
    return result;
}

inline Spans unite(SpanView left, SpanView right) {
    return combine(left, right, [](bool l, bool r) { return l || r; });
}
inline Spans intersect(SpanView left, SpanView right) {
    return combine(left, right, [](bool l, bool r) { return l && r; });
}
inline Spans subtract(SpanView left, SpanView right) {
    return combine(left, right, [](bool l, bool r) { return l && !r; });
}

}  // namespace backlog::btrfs
