#include "index/query/holder_sets.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

namespace backlog {
namespace {

// Sets are kept from one query to the next until they take this much.
constexpr size_t kept_set_bytes_max = 16 << 20;
constexpr size_t slots_min = 1 << 8;
constexpr size_t edge_slots_max = 1 << 14;
constexpr size_t span_slots_max = 1 << 16;

}  // namespace

void HolderSets::begin_query(const std::shared_ptr<const HolderOrder>& order) {
    if (order == order_ && sets_.memory_bytes() <= kept_set_bytes_max) {
        return;
    }
    order_.reset();
    const size_t edges = size_t{order->core()->point_count} + order->core()->line_count;
    edges_.assign(std::clamp(std::bit_ceil(4 * edges), slots_min, edge_slots_max), Edge{});
    edge_mask_ = edges_.size() - 1;
    stride_ = (order->holders().size() + 1) | 1;
    forget_spans(slots_min);
    sets_.clear();
    order_ = order;
}

void HolderSets::forget_spans(size_t slots) {
    by_span_.assign(slots, KnownSpan{});
    span_mask_ = slots - 1;
    misses_ = 0;
}

void HolderSets::find_edge(Edge& known, uint64_t line, uint64_t checkpoint) const {
    known = {line, checkpoint, bl_holder_edge(bl_order_line(order_->core(), line), checkpoint)};
}

const backlog_holder_set* HolderSets::remember(backlog_holder_span span) {
    assert(span.end <= order_->holders().size());
    if (++misses_ > by_span_.size() / 2 && by_span_.size() < span_slots_max) {
        forget_spans(by_span_.size() * 4);
    }
    const backlog_holder_set* set = sets_.pointer(sets_.intern({&span, 1}));
    by_span_[slot_of(span)] = {span, set};
    return set;
}

void HolderSets::of_rows(const bl_columns& columns, size_t first_row, size_t end_row,
                         const backlog_holder_set** sets) {
    const auto& values = columns.values;
    std::array<backlog_holder_span, BL_GROUP_RECORDS> spans;
    const auto find_spans = [&](auto line_at) {
        for (size_t row = first_row; row < end_row; row++) {
            spans[row] = {edge(line_at(row), values[BL_FROM][row]),
                          edge(line_at(row), values[BL_TO][row])};
        }
    };
    if ((columns.constant >> BL_LINE & 1) != 0) {
        find_spans([line = values[BL_LINE][0]](size_t /*row*/) { return line; });
    } else {
        find_spans([&](size_t row) { return values[BL_LINE][row]; });
    }
    for (size_t row = first_row; row < end_row; row++) {
        sets[row] = of(spans[row]);
    }
}

const backlog_holder_set* HolderSets::of(ReferenceRecords records) {
    return sets_.pointer(sets_.intern(sweep_.holders(*order_, records)));
}

}  // namespace backlog
