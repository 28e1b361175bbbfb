// Set algebra on spans. Its cost follows the spans, never the holders in them.
#include "base/span_sets.h"

#include <backlog/backlog.hpp>

#include <algorithm>
#include <memory>
#include <string_view>

namespace backlog {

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

SetId SpanSets::intern(SpanView wanted) {
    if (wanted.empty()) {
        return empty_set;
    }
    if (2 * sets_.size() > slots_.size()) {
        grow();
    }
    const auto hash = static_cast<uint32_t>(std::hash<std::string_view>{}(bytes_of(wanted)));
    size_t slot = hash & (slots_.size() - 1);
    for (; slots_[slot].set != empty_set; slot = (slot + 1) & (slots_.size() - 1)) {
        if (slots_[slot].hash == hash && bytes_of(spans(slots_[slot].set)) == bytes_of(wanted)) {
            return slots_[slot].set;
        }
    }
    const auto id = static_cast<SetId>(sets_.size());
    const size_t bytes = sizeof(backlog_holder_set) + wanted.size_bytes();
    auto* set = new (storage_.allocate(bytes, alignof(backlog_holder_set)))
        backlog_holder_set{id, count_holders(wanted), static_cast<uint32_t>(wanted.size())};
    std::uninitialized_copy(wanted.begin(), wanted.end(),
                            reinterpret_cast<backlog_holder_span*>(set + 1));
    stored_bytes_ += bytes;
    sets_.push_back(set);
    slots_[slot] = {hash, id};
    return id;
}

void SpanSets::clear() {
    slots_.assign(slots_min, {});
    sets_.resize(1);
    storage_.release();
    stored_bytes_ = 0;
}

void SpanSets::grow() {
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

SetId SpanSets::unite(SetId left, SetId right) {
    if (left == right || right == empty_set) {
        return left;
    }
    if (left == empty_set) {
        return right;
    }
    const SetId both[] = {left, right};
    return unite(both);
}

SetId SpanSets::unite(std::span<const SetId> sets) {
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

SetId SpanSets::subtract(SetId left, SetId right) {
    if (right == empty_set || left == empty_set || left == right) {
        return left == right ? empty_set : left;
    }
    scratch_.clear();
    append_difference(spans(left), spans(right), scratch_);
    return intern(scratch_);
}

SetId SpanSets::intersect(SetId left, SetId right) {
    if (left == right || left == empty_set || right == empty_set) {
        return left == right ? left : empty_set;
    }
    scratch_.clear();
    const SpanView others = spans(right);
    for (const backlog_holder_span span : spans(left)) {
        auto other = std::ranges::upper_bound(others, span.first, {}, &backlog_holder_span::end);
        for (; other != others.end() && other->first < span.end; ++other) {
            scratch_.push_back(
                {std::max(span.first, other->first), std::min(span.end, other->end)});
        }
    }
    return count_holders(scratch_) == size(left) ? left : intern(scratch_);
}

SetId SpanSets::FromQuery::operator()(const backlog_holder_set* set) {
    const uint32_t number = backlog_holder_set_number(set);
    if (number >= by_number_.size()) {
        by_number_.resize(number + size_t{1}, empty_set);
    }
    if (by_number_[number] == empty_set) {
        by_number_[number] = sets_.intern(backlog::spans(set));
    }
    return by_number_[number];
}

}  // namespace backlog
