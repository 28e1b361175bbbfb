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

SetId HolderSets::intern(std::span<const backlog_holder_span> wanted) {
    if (wanted.empty()) {
        return empty_set;
    }
    const auto hash = static_cast<uint32_t>(std::hash<std::string_view>{}(bytes_of(wanted)));
    size_t slot = hash & (slots_.size() - 1);
    for (; slots_[slot].set != empty_set; slot = (slot + 1) & (slots_.size() - 1)) {
        if (slots_[slot].hash == hash && bytes_of(spans(slots_[slot].set)) == bytes_of(wanted)) {
            return slots_[slot].set;
        }
    }
    auto* kept = static_cast<backlog_holder_span*>(
        storage_.allocate(wanted.size_bytes(), alignof(backlog_holder_span)));
    std::ranges::copy(wanted, kept);
    uint32_t size = 0;
    for (const backlog_holder_span span : wanted) {
        size += span.end - span.first;
    }
    const auto id = static_cast<SetId>(sets_.size());
    sets_.push_back({kept, static_cast<uint32_t>(wanted.size()), size});
    slots_[slot] = {hash, id};
    if (2 * sets_.size() > slots_.size()) {
        grow();
    }
    return id;
}

void HolderSets::grow() {
    std::vector<Slot> wider(2 * slots_.size());
    for (const Slot entry : slots_) {
        if (entry.set != empty_set) {
            size_t slot = entry.hash & (wider.size() - 1);
            while (wider[slot].set != empty_set) {
                slot = (slot + 1) & (wider.size() - 1);
            }
            wider[slot] = entry;
        }
    }
    slots_ = std::move(wider);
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
