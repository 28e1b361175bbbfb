// Set algebra on spans. Its cost follows the spans, never the holders in them.
#include "plan/holder_sets.h"

#include <backlog/backlog.hpp>

#include <algorithm>
#include <string_view>

namespace backlog::plan {
namespace {

std::string_view bytes_of(std::span<const backlog_holder_span> spans) {
    return {reinterpret_cast<const char*>(spans.data()), spans.size_bytes()};
}

}  // namespace

void normalise(Spans& spans) {
    std::ranges::sort(spans, {}, &backlog_holder_span::first);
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

void require_holder(uint32_t id, size_t holder_count) {
    if (id >= holder_count) {
        throw Error(BACKLOG_INVALID, "there is no holder " + std::to_string(id) +
                                         ": the index has " + std::to_string(holder_count));
    }
}

Spans spans_of(std::span<const uint32_t> ids, size_t holder_count) {
    Spans spans;
    for (const uint32_t id : ids) {
        require_holder(id, holder_count);
        spans.push_back({id, id + 1});
    }
    normalise(spans);
    return spans;
}

SetId HolderSets::intern(std::span<const backlog_holder_span> spans) {
    const size_t hash = std::hash<std::string_view>{}(bytes_of(spans));
    for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
        if (bytes_of(sets_[entry->second].spans) == bytes_of(spans)) {
            return entry->second;
        }
    }
    uint32_t size = 0;
    for (const backlog_holder_span span : spans) {
        size += span.end - span.first;
    }
    const auto id = static_cast<SetId>(sets_.size());
    sets_.push_back({Spans(spans.begin(), spans.end()), size});
    by_hash_.emplace(hash, id);
    return id;
}

SetId HolderSets::unite(SetId left, SetId right) {
    if (left == right || right == empty_set) {
        return left;
    }
    if (left == empty_set) {
        return right;
    }
    const SetId both[] = {left, right};
    return unite(both);
}

SetId HolderSets::unite(std::span<const SetId> sets) {
    if (sets.size() == 1) {
        return sets.front();
    }
    scratch_.clear();
    for (const SetId set : sets) {
        scratch_.insert(scratch_.end(), spans(set).begin(), spans(set).end());
    }
    normalise(scratch_);
    return intern(scratch_);
}

SetId HolderSets::subtract(SetId left, SetId right) {
    if (right == empty_set) {
        return left;
    }
    scratch_.clear();
    const auto cuts = spans(right);
    for (backlog_holder_span span : spans(left)) {
        auto cut = std::ranges::upper_bound(cuts, span.first, {}, &backlog_holder_span::end);
        for (; cut != cuts.end() && cut->first < span.end; ++cut) {
            if (span.first < cut->first) {
                scratch_.push_back({span.first, cut->first});
            }
            span.first = cut->end;
        }
        if (span.first < span.end) {
            scratch_.push_back(span);
        }
    }
    return intern(scratch_);
}

}  // namespace backlog::plan
