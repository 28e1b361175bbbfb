// Sets of holder ids as ascending, non-empty spans with gaps between them, as the index gives them.
#pragma once

#include <backlog/backlog.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace backlog {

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

// Equal sets have equal bytes, so these serve as a key.
inline std::string_view bytes_of(SpanView set) {
    return {reinterpret_cast<const char*>(set.data()), set.size_bytes()};
}

// `span` lies past all of the set.
inline void append_span(Spans& set, backlog_holder_span span) {
    if (!set.empty() && set.back().end == span.first) {
        set.back().end = span.end;
    } else {
        set.push_back(span);
    }
}

// Makes a set of any non-empty spans: sorts them, and merges those that touch.
inline void normalise(Spans& spans) {
    if (spans.size() < 2) {
        return;
    }
    std::ranges::sort(spans, {}, [](backlog_holder_span span) { return span.first; });
    size_t kept = 0;
    for (const backlog_holder_span span : spans) {
        if (kept > 0 && span.first <= spans[kept - 1].end) {
            spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
        } else {
            spans[kept++] = span;
        }
    }
    spans.resize(kept);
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
// Searches `right` for each span of `left`, so that a large `right` costs little.
inline void append_difference(SpanView left, SpanView right, Spans& out) {
    for (backlog_holder_span span : left) {
        auto cut = std::ranges::upper_bound(right, span.first, {}, &backlog_holder_span::end);
        for (; cut != right.end() && cut->first < span.end; ++cut) {
            if (span.first < cut->first) {
                out.push_back({span.first, cut->first});
            }
            span.first = cut->end;
        }
        if (span.first < span.end) {
            out.push_back(span);
        }
    }
}

inline Spans subtract(SpanView left, SpanView right) {
    Spans difference;
    append_difference(left, right, difference);
    return difference;
}

}  // namespace backlog
