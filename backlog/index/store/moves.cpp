#include "index/store/moves.h"

#include <algorithm>

namespace backlog {
namespace {

template <typename Start>
void sort_apart(std::vector<backlog_move>& moves, const char* what, Start start) {
    std::sort(moves.begin(), moves.end(),
              [&](const backlog_move& a, const backlog_move& b) { return start(a) < start(b); });
    for (size_t index = 0; index < moves.size(); index++) {
        const uint64_t first = start(moves[index]);
        const uint64_t length = moves[index].source.length;
        if (first + length <= first) {
            fail(BACKLOG_INVALID, "the ", what, " ", first, "+", length,
                 length == 0 ? " is empty" : " runs past the last address");
        }
        if (index + 1 < moves.size() && first + length > start(moves[index + 1])) {
            fail(BACKLOG_INVALID, "the ", what, " ", first, "+", length, " overlaps another");
        }
    }
}

}  // namespace

std::vector<backlog_move> sort_moves(std::span<const backlog_move> moves) {
    std::vector<backlog_move> sorted(moves.begin(), moves.end());
    sort_apart(sorted, "target", [](const backlog_move& move) { return move.target; });
    sort_apart(sorted, "source", [](const backlog_move& move) { return move.source.start; });
    return sorted;
}

const backlog_move* move_of(std::span<const backlog_move> moves, uint64_t address) {
    const auto after = std::partition_point(
        moves.begin(), moves.end(), [&](const auto& move) { return move.source.start <= address; });
    if (after == moves.begin() || !addresses_of(std::prev(after)->source).contains(address)) {
        return nullptr;
    }
    return &*std::prev(after);
}

void require_movable(std::span<const backlog_move> moves, const HolderOrder& order,
                     const std::function<Merge&(Addresses)>& merge_of) {
    HolderSweep sweep;
    for (const backlog_move& move : moves) {
        const Addresses source = addresses_of(move.source);
        merge_of(source).drain([&](ReferenceRecords records) {
            const bl_record& extent = records[0];
            if ((extent.start < source.first || bl_record_reach(&extent) > source.last) &&
                !sweep.holders(order, records).empty()) {
                fail(BACKLOG_INVALID, "the extent ", extent.start, "+", extent.length,
                     " lies only partly in ", move.source.start, "+", move.source.length,
                     "; move whole extents");
            }
            return true;
        });
    }
    for (const backlog_move& move : moves) {
        const backlog_range target{move.target, move.source.length};
        merge_of(addresses_of(target)).drain([&](ReferenceRecords records) {
            const bl_record& extent = records[0];
            if (move_of(moves, extent.start) == nullptr && !sweep.holders(order, records).empty()) {
                fail(BACKLOG_EXISTS, "the target ", target.start, "+", target.length,
                     " is not free: the extent ", extent.start, "+", extent.length, " is held");
            }
            return true;
        });
    }
}

}  // namespace backlog
