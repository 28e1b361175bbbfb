// Finds the set that holds a reference, which joins From with To, expands clones and masks dropped
// versions in one step.
//
// Nearly every reference has one life in one line, and so one span of holders. Two direct-mapped
// tables remember those: one the edges of spans, and one their sets. Both are small, because they
// must stay in the processor's cache while the groups stream through it.
//
// All of it is in the ids of `order_`. Sets are forgotten only between queries, so equal sets of
// one query are the same pointer.
#pragma once

#include "base/span_sets.h"
#include "index/store/holder_order.h"

namespace backlog {

class HolderSets {
public:
    void begin_query(const std::shared_ptr<const HolderOrder>& order);

    // Of each of these rows, taken as one life.
    void of_rows(const bl_columns& columns, size_t first_row, size_t end_row,
                 const backlog_holder_set** sets);

    // These return null for no holders.
    const backlog_holder_set* of(ReferenceRecords records);
    const backlog_holder_set* of(bl_life life) {
        return of(backlog_holder_span{edge(life.line, life.from), edge(life.line, life.to)});
    }

private:
    [[gnu::always_inline]] const backlog_holder_set* of(backlog_holder_span span) {
        const KnownSpan& known = by_span_[slot_of(span)];
        if (known.span.first == span.first && known.span.end == span.end) [[likely]] {
            return known.set;
        }
        return span.first < span.end ? remember(span) : nullptr;
    }

    // All zeroes is true of both: no line has the number 0, and an empty span has no set.
    struct Edge {
        uint64_t line;
        uint64_t checkpoint;
        uint32_t holder;
    };

    struct KnownSpan {
        backlog_holder_span span;
        const backlog_holder_set* set;
    };

    [[gnu::always_inline]] uint32_t edge(uint64_t line, uint64_t checkpoint) {
        Edge& known = edges_[(line * 0x9e3779b1 + checkpoint) & edge_mask_];
        if (known.line != line || known.checkpoint != checkpoint) [[unlikely]] {
            find_edge(known, line, checkpoint);
        }
        return known.holder;
    }
    // Among a few hundred holders no two spans collide.
    [[nodiscard]] size_t slot_of(backlog_holder_span span) const {
        return (span.first * stride_ + span.end) & span_mask_;
    }
    void find_edge(Edge& known, uint64_t line, uint64_t checkpoint) const;
    const backlog_holder_set* remember(backlog_holder_span span);
    void forget_spans(size_t slots);

    std::shared_ptr<const HolderOrder> order_;
    HolderSweep sweep_;
    SpanSets sets_;
    std::vector<Edge> edges_;
    size_t edge_mask_ = 0;
    // It starts small, and grows as it misses.
    std::vector<KnownSpan> by_span_;
    size_t span_mask_ = 0;
    size_t stride_ = 0;
    size_t misses_ = 0;
};

}  // namespace backlog
