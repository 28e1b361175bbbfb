// Interned sets of holders. Millions of references share a few thousand sets, so each is built once
// and answers point to it.
#pragma once

#include <backlog/backlog.h>

#include <deque>
#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

struct roaring_bitmap_s;

struct backlog_holder_set {
public:
    backlog_holder_set(std::span<const backlog_holder_span> spans, uint32_t number);

    [[nodiscard]] std::span<const backlog_holder_span> spans() const {
        return many_spans_.empty() ? std::span(&one_span_, 1) : many_spans_;
    }
    [[nodiscard]] uint32_t number() const { return number_; }
    [[nodiscard]] uint32_t size() const { return size_; }
    [[nodiscard]] bool contains(uint32_t id) const;
    [[nodiscard]] bool has_bitmap() const { return bitmap_ != nullptr; }

private:
    struct FreeBitmap {
        void operator()(const roaring_bitmap_s* bitmap) const;
    };

    // Most sets are one span, and reading it here spares each answer a cache miss.
    backlog_holder_span one_span_;
    std::vector<backlog_holder_span> many_spans_;
    // Only for a set of many spans, where it answers contains() sooner than they do. If CRoaring
    // gives no view of `frozen_`, the spans answer.
    std::vector<char> frozen_;
    std::unique_ptr<const roaring_bitmap_s, FreeBitmap> bitmap_;
    uint32_t number_;
    uint32_t size_;
};

namespace backlog {

class HolderSets {
public:
    // `spans` ascend, with gaps between them. Returns null for none.
    const backlog_holder_set* intern(std::span<const backlog_holder_span> spans);

    // Invalidates every set.
    void clear();

    [[nodiscard]] size_t memory_bytes() const { return memory_bytes_; }

private:
    std::deque<backlog_holder_set> sets_;
    // Each key is the bytes of its set's own spans.
    std::unordered_map<std::string_view, const backlog_holder_set*> by_spans_;
    size_t memory_bytes_ = 0;
};

}  // namespace backlog
