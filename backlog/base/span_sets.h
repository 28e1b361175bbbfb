// Interns the sets of holders that one job meets, and does their algebra span by span. Equal sets
// have equal ids, and unlike the index's sets these outlive a query.
#pragma once

#include <backlog/plan.h>

#include <memory_resource>
#include <span>
#include <vector>

#include "base/spans.h"

namespace backlog {

using SetId = uint32_t;

inline constexpr SetId empty_set = 0;

// Fails unless `id` is one of `holder_count` holders.
void require_holder(uint32_t id, size_t holder_count);

// The spans of ids that the host passed, in any order and with repeats.
Spans spans_of(std::span<const uint32_t> ids, size_t holder_count);

class SpanSets {
public:
    // `spans` must be normalised.
    SetId intern(SpanView spans);

    SetId unite(SetId left, SetId right);
    SetId unite(std::span<const SetId> sets);
    SetId subtract(SetId left, SetId right);
    SetId intersect(SetId left, SetId right);

    // For the sets of one query, each of which is looked at only once.
    class FromQuery {
    public:
        explicit FromQuery(SpanSets& sets) : sets_(sets) {}
        SetId operator()(const backlog_holder_set* set);

    private:
        SpanSets& sets_;
        std::vector<SetId> by_number_;
    };

    // The spans stay where they are for as long as this object lives.
    [[nodiscard]] backlog_holders view(SetId set) const { return sets_[set]; }
    [[nodiscard]] SpanView spans(SetId set) const {
        return {sets_[set].spans, sets_[set].span_count};
    }
    [[nodiscard]] uint32_t size(SetId set) const { return sets_[set].count; }

private:
    struct Slot {
        uint32_t hash = 0;
        SetId set = empty_set;  // Which no slot holds.
    };

    void grow();

    std::vector<backlog_holders> sets_{1};
    std::pmr::monotonic_buffer_resource storage_;
    std::vector<Slot> slots_{64};  // Open addressing: a power of two, at most half full.
    Spans scratch_;
};

}  // namespace backlog
