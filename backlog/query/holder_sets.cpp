#include "query/holder_sets.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <new>

namespace {

constexpr size_t scanned_spans_max = 4;

std::string_view bytes_of(std::span<const backlog_holder_span> spans) {
    return {reinterpret_cast<const char*>(spans.data()), spans.size_bytes()};
}

}  // namespace

void backlog_holder_set::FreeBitmap::operator()(roaring_bitmap_s* bitmap) const {
    roaring_bitmap_free(bitmap);
}

backlog_holder_set::backlog_holder_set(std::span<const backlog_holder_span> spans, uint32_t number)
    : spans_(spans.begin(), spans.end()), number_(number) {
    for (const backlog_holder_span span : spans) {
        size_ += span.end - span.first;
    }
    if (spans.size() > scanned_spans_max) {
        bitmap_.reset(roaring_bitmap_create());
        if (!bitmap_) {
            throw std::bad_alloc();
        }
        for (const backlog_holder_span span : spans) {
            roaring_bitmap_add_range_closed(bitmap_.get(), span.first, span.end - 1);
        }
    }
}

bool backlog_holder_set::contains(uint32_t id) const {
    if (bitmap_) {
        return roaring_bitmap_contains(bitmap_.get(), id);
    }
    return std::any_of(spans_.begin(), spans_.end(),
                       [&](backlog_holder_span span) { return span.first <= id && id < span.end; });
}

namespace backlog {

const backlog_holder_set* HolderSets::intern(std::span<const backlog_holder_span> spans) {
    if (spans.empty()) {
        return nullptr;
    }
    if (const auto found = by_spans_.find(bytes_of(spans)); found != by_spans_.end()) {
        return found->second;
    }
    const backlog_holder_set& set = sets_.emplace_back(spans, static_cast<uint32_t>(sets_.size()));
    by_spans_.emplace(bytes_of(set.spans()), &set);
    // The set, its entry in the table, and the spans twice: once more for a bitmap.
    memory_bytes_ += 3 * sizeof set + 2 * spans.size_bytes();
    return &set;
}

void HolderSets::clear() {
    by_spans_.clear();
    sets_.clear();
    memory_bytes_ = 0;
}

}  // namespace backlog
