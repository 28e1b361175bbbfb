// The rules of a move. Everything is checked before anything is shifted.
#pragma once

#include <backlog/backlog.h>

#include <functional>

#include "index/store/holder_order.h"
#include "index/store/merge.h"

namespace backlog {

// The range must not be empty. One that runs past the last address ends there.
inline Addresses addresses_of(backlog_range range) {
    return {range.start, range.start + std::min(range.length - 1, UINT64_MAX - range.start)};
}

// Returns the moves in the order of their sources. Throws if they are malformed or overlap.
std::vector<backlog_move> sort_moves(std::span<const backlog_move> moves);

// The sorted move whose source holds the address, or null.
const backlog_move* move_of(std::span<const backlog_move> moves, uint64_t address);

// Throws if a held extent lies partly in a source, or stays where a target will be.
void require_movable(std::span<const backlog_move> moves, const HolderOrder& order,
                     const std::function<Merge&(Addresses)>& merge_of);

// Where an extent goes that starts in the move's source. One that also ends there is sure to fit;
// any other is held by nobody, and stays where it is.
inline uint64_t shifted_start(const backlog_move& move, uint64_t start, uint64_t length) {
    const bool inside = addresses_of(move.source).contains(start + length - 1);
    return inside ? start - move.source.start + move.target : start;
}

}  // namespace backlog
