#include "index/query/holder_sets.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <string>

#include "base/spans.h"

namespace {

constexpr size_t scanned_spans_max = 4;
constexpr size_t frozen_alignment = 32;

// The spans as run containers, in Roaring's frozen form: the runs, then each container's key, count
// of runs and type, then a cookie with the count of containers. A view of that takes one checked
// allocation. Every other way to fill a bitmap crashes or loses members in CRoaring 0.2 if one
// fails.
std::string as_frozen_bitmap(std::span<const backlog_holder_span> spans) {
    constexpr uint32_t cookie = 13766;
    constexpr char run_container = 3;
    std::string bytes;
    const auto put = [&](auto value) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    };
    std::vector<uint16_t> keys;
    std::vector<uint16_t> counts;
    for (const backlog_holder_span span : spans) {
        for (uint32_t first = span.first, last = 0; first < span.end; first = last + 1) {
            last = std::min(span.end - 1, first | 0xffff);
            if (keys.empty() || keys.back() != first >> 16) {
                keys.push_back(uint16_t(first >> 16));
                counts.push_back(0);
            }
            counts.back()++;
            put(uint16_t(first));
            put(uint16_t(last - first));
        }
    }
    std::ranges::for_each(keys, put);
    std::ranges::for_each(counts, put);
    bytes.append(keys.size(), run_container);
    put(uint32_t(cookie | keys.size() << 15));
    return bytes;
}

}  // namespace

void backlog_holder_set::FreeBitmap::operator()(const roaring_bitmap_s* bitmap) const {
    roaring_bitmap_free(bitmap);
}

backlog_holder_set::backlog_holder_set(std::span<const backlog_holder_span> spans, uint32_t number)
    : one_span_(spans.front()), number_(number), size_(backlog::count_holders(spans)) {
    if (spans.size() > 1) {
        many_spans_.assign(spans.begin(), spans.end());
    }
    if (spans.size() > scanned_spans_max) {
        const std::string bytes = as_frozen_bitmap(spans);
        frozen_.resize(bytes.size() + frozen_alignment);
        char* aligned = &frozen_[-reinterpret_cast<uintptr_t>(frozen_.data()) % frozen_alignment];
        bitmap_.reset(roaring_bitmap_frozen_view(aligned, bytes.copy(aligned, bytes.size())));
    }
}

bool backlog_holder_set::contains(uint32_t id) const {
    if (bitmap_) {
        return roaring_bitmap_contains(bitmap_.get(), id);
    }
    return std::ranges::any_of(
        spans(), [&](backlog_holder_span span) { return span.first <= id && id < span.end; });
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
