#include "index/query/query.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <utility>

#include "index/store/moves.h"

namespace backlog {
namespace {

// Sets are kept from one query to the next until they take this much.
constexpr size_t kept_set_bytes_max = 16 << 20;
constexpr size_t memos_min = 1 << 8;
constexpr size_t memos_max = 1 << 16;

bool same_life(bl_life a, bl_life b) {
    return a.line == b.line && a.from == b.from && a.to == b.to;
}

// Fills in all but the holders and the range. Returns false if the window misses the range.
bool fill_answer(const bl_record& record, Addresses range, backlog_answer& answer) {
    const uint64_t used = bl_record_window(&record);
    answer.start = record.start;
    answer.length = record.length;
    answer.inode = record.inode;
    answer.offset = record.offset;
    answer.skip = record.skip;
    answer.used = used;
    answer.flags = static_cast<uint32_t>(record.flags);
    answer.part_offset = record.offset;
    answer.part_length = used;
    if ((record.flags & BACKLOG_COMPRESSED) != 0) {
        return true;
    }
    const uint64_t window_start = record.start + record.skip;
    const uint64_t first = std::max(window_start, range.first);
    const uint64_t last = std::min(window_start + used - 1, range.last);
    if (first > last) {
        answer.part_length = 0;
        return false;
    }
    answer.part_offset += first - window_start;
    answer.part_length = last - first + 1;
    return true;
}

}  // namespace

void QueryEngine::forget_stale_sets() {
    const auto& order = store_.holder_order();
    if (order != order_ || sets_.memory_bytes() > kept_set_bytes_max) {
        memos_.assign(memos_min, HoldersOfLife{});
        memo_count_ = 0;
        sets_.clear();
        order_ = order;
    }
}

void QueryEngine::order_ranges(std::span<const backlog_range> ranges) {
    if (ranges.size() > UINT32_MAX) {
        fail(BACKLOG_INVALID, "a query takes at most ", UINT32_MAX, " ranges");
    }
    for (const backlog_range& range : ranges) {
        if (range.length == 0) {
            fail(BACKLOG_INVALID, "the range ", range.start, "+0 is empty");
        }
    }
    if (ranges.size() == 1) {
        range_order_.assign(1, 0);
        return;
    }
    range_order_.resize(ranges.size());
    std::iota(range_order_.begin(), range_order_.end(), 0);
    std::sort(range_order_.begin(), range_order_.end(), [&](uint32_t a, uint32_t b) {
        return std::pair(ranges[a].start, a) < std::pair(ranges[b].start, b);
    });
}

// The life's memo, or else an empty one. No life is empty: it has a `from` or a `to`.
inline QueryEngine::HoldersOfLife& QueryEngine::memo_for(bl_life life) {
    const uint64_t hash = (life.line << 40 ^ life.to << 20 ^ life.from) * 0x9e3779b97f4a7c15;
    for (size_t slot = (hash >> 32) * memos_.size() >> 32;;
         slot = (slot + 1) & (memos_.size() - 1)) {
        if (same_life(memos_[slot].life, life) || same_life(memos_[slot].life, {})) {
            return memos_[slot];
        }
    }
}

const backlog_holder_set* QueryEngine::sweep_holders(ReferenceRecords records) {
    return sets_.pointer(sets_.intern(sweep_.holders(*order_, records)));
}

[[gnu::always_inline]] inline const backlog_holder_set* QueryEngine::holders_of(
    ReferenceRecords records) {
    bl_life life;
    if (!bl_single_life(&records, &life)) {
        return sweep_holders(records);
    }
    const HoldersOfLife& memo = memo_for(life);
    return same_life(memo.life, life) ? memo.holders : remember(life, records);
}

const backlog_holder_set* QueryEngine::remember(bl_life life, ReferenceRecords records) {
    const backlog_holder_set* holders = sweep_holders(records);
    assert(holders == nullptr || holders->spans().back().end <= order_->holders().size());
    if (++memo_count_ > memos_.size() / 4) {
        memos_.assign(std::min(memos_.size() * 4, memos_max), HoldersOfLife{});
        memo_count_ = 1;
    }
    memo_for(life) = {life, holders};
    return holders;
}

void QueryEngine::query(std::span<const backlog_range> ranges, uint32_t flags,
                        backlog_answer_visitor visitor, void* context) {
    if ((flags & ~uint32_t{BACKLOG_QUERY_WHOLE_EXTENT}) != 0) {
        fail(BACKLOG_INVALID, "the query has unknown flags");
    }
    order_ranges(ranges);
    forget_stale_sets();
    size_t count = 0;
    const auto deliver = [&] {
        if (visitor(context, batch_.data(), std::exchange(count, 0)) != 0) {
            fail(BACKLOG_STOPPED, "the query was stopped");
        }
    };
    for (const uint32_t index : range_order_) {
        const Addresses range = addresses_of(ranges[index]);
        store_.merge(range).drain([&](ReferenceRecords records) {
            backlog_answer& answer = batch_[count];
            if (!fill_answer(records[0], range, answer) &&
                (flags & BACKLOG_QUERY_WHOLE_EXTENT) == 0) {
                return true;
            }
            answer.range = index;
            answer.holders = holders_of(records);
            // A branch, so that the next answer need not wait to learn where it goes.
            if (answer.holders != nullptr && ++count == batch_.size()) {
                deliver();
            }
            return true;
        });
    }
    if (count > 0) {
        deliver();
    }
}

uint32_t QueryEngine::find_holder(LineId line, Checkpoint version) {
    const auto& order = store_.holder_order();
    const LineNumber number = store_.database().state().lines.holder_line(line, version);
    return order->holder_id(number, version);
}

}  // namespace backlog
