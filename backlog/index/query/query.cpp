#include "index/query/query.h"

#include <numeric>

#include "index/store/moves.h"

namespace backlog {

void QueryEngine::order_ranges(std::span<const backlog_range> ranges) {
    if (ranges.size() > UINT32_MAX) {
        fail(BACKLOG_INVALID, "a query takes at most ", UINT32_MAX, " ranges");
    }
    for (const backlog_range& range : ranges) {
        if (range.length == 0) {
            fail(BACKLOG_INVALID, "the range ", range.start, "+0 is empty");
        }
    }
    if (ranges.size() <= 1) {
        range_order_.assign(1, 0);
        return;
    }
    const auto count = static_cast<uint32_t>(ranges.size());
    const bl_rows starts{.starts = &ranges.data()->start,
                         .start_step = sizeof(backlog_range) / sizeof(uint64_t)};
    range_order_.resize(std::max(range_order_.size(), count + bl_sort_scratch_words(count)));
    bl_sort(&starts, count, range_order_.data(), &range_order_[count]);
}

// A scan may spill the write store, but only if that has records, and then no plan is a lookup.
void QueryEngine::prepare(std::span<const backlog_range> ranges, size_t first_rank) {
    const RunSet& runs = store_.database().runs();
    const std::span plans(&plans_[first_rank % plans_.size()],
                          std::min(stage_ranges, ranges.size() - first_rank));
    for (Plan& plan : plans) {
        plan.index = static_cast<uint32_t>(range_order_[first_rank++]);
        plan.range = addresses_of(ranges[plan.index]);
        runs.prefetch(plan.range);
    }
    for (Plan& plan : plans) {
        plan.is_lookup =
            !store_.has_unflushed_records() && runs.find_groups(plan.range, plan.groups);
        plan.groups.count = plan.is_lookup ? plan.groups.count : 0;
    }
    for (const Plan& plan : plans) {
        for (const GroupList::Group group : plan.groups.view()) {
            group.reader->prefetch_group(group.position, BL_LINE_BYTES);
        }
    }
}

void QueryEngine::look_up(const Plan& plan) {
    if (const size_t room = plan.groups.count * BL_GROUP_RECORDS; identity_.size() < room) {
        records_.resize(room);
        record_order_.resize(room + bl_sort_scratch_words(static_cast<uint32_t>(room)));
        identity_.resize(room);
        std::iota(identity_.begin(), identity_.end(), 0);
    }
    const DeletionVector& deletions = store_.database().state().deletions;
    bl_reference rest{records_.data(), identity_.data(), 0};
    for (const auto [reader, position] : plan.groups.view()) {
        bl_record* out = &records_[rest.count];
        const size_t count = reader->checked(
            bl_group_decode(reader->page(position / BL_PAGE_BYTES, 0), position % BL_PAGE_BYTES,
                            plan.range.first, plan.range.last, out));
        rest.count += deletions.filter(reader->run().serial, out, count);
    }
    if (plan.groups.count > 1 && rest.count > 1) {
        const bl_rows rows = bl_rows_of(rest.records);
        bl_sort(&rows, static_cast<uint32_t>(rest.count), record_order_.data(),
                &record_order_[rest.count]);
        rest.order = record_order_.data();
    }
    while (rest.count > 0) {
        answers_.add({bl_take_reference(&rest)});
    }
}

void QueryEngine::query(std::span<const backlog_range> ranges, uint32_t flags,
                        backlog_answer_visitor visitor, void* context) {
    if ((flags & ~uint32_t{BACKLOG_QUERY_WHOLE_EXTENT}) != 0) {
        fail(BACKLOG_INVALID, "the query has unknown flags");
    }
    order_ranges(ranges);
    answers_.begin(store_.holder_order(), (flags & BACKLOG_QUERY_WHOLE_EXTENT) != 0, visitor,
                   context);
    size_t planned = 0;
    for (size_t rank = 0, fetched = 0; rank < ranges.size(); rank++) {
        for (; planned < std::min(rank + stage_ranges + 1, ranges.size());
             planned += stage_ranges) {
            prepare(ranges, planned);
        }
        for (; fetched < std::min(rank + fetched_ahead, ranges.size()); fetched++) {
            for (const GroupList::Group group : plans_[fetched % plans_.size()].groups.view()) {
                group.reader->prefetch_group(group.position);
            }
        }
        const Plan& plan = plans_[rank % plans_.size()];
        answers_.begin_range(plan.range, plan.index);
        plan.is_lookup ? look_up(plan) : scan_.run(plan.range);
    }
    answers_.deliver();
}

uint32_t QueryEngine::find_holder(LineId line, Checkpoint version) {
    const auto& order = store_.holder_order();
    const LineNumber number = store_.database().state().lines.holder_line(line, version);
    return order->holder_id(number, version);
}

}  // namespace backlog
