// Turns the ranges of a query, logical or physical, into logical ranges to ask the index about.
#pragma once

#include "base/ranges.h"
#include "btrfs/disk/chunk_map.h"

#include <backlog/btrfs.h>

namespace backlog::btrfs {

// Logical addresses [first, end) that cover a range, or its share of one stripe. In a striped
// chunk they also cover the other stripes' cells, which for_each_part() leaves out.
struct Piece {
    size_t range = 0;
    uint64_t first = 0;
    uint64_t end = 0;

    // Only for a physical range.
    const Chunk* chunk = nullptr;
    size_t stripe = 0;
    uint64_t physical_first = 0;
    uint64_t physical_end = 0;

    // Visits the parts of [low, high) that the range asked for. The device of a logical range is
    // BACKLOG_BTRFS_LOGICAL, and its physical addresses are the logical ones.
    template <typename Visit>
    void for_each_part(uint64_t low, uint64_t high, Visit&& visit) const {
        low = std::max(low, first);
        high = std::min(high, end);
        if (low >= high) {
            return;
        }
        if (chunk == nullptr) {
            visit(Place{low, BACKLOG_BTRFS_LOGICAL, low, high - low});
            return;
        }
        chunk->for_each_place(stripe, low, high, [&](const Place& place) {
            const uint64_t from = std::max(place.physical, physical_first);
            const uint64_t to = std::min(place.physical + place.length, physical_end);
            if (from < to) {
                visit(
                    Place{place.logical + (from - place.physical), place.device, from, to - from});
            }
        });
    }
};

inline uint64_t end_of(const backlog_btrfs_range& range) {
    return backlog::end_of({range.start, range.length});
}

// In order of `first`. Throws if a range names a device that the volume does not have.
[[nodiscard]] std::vector<Piece> cut_into_pieces(const ChunkMap& chunks,
                                                 std::span<const backlog_btrfs_range> ranges);

// Where the copies of the superblock lie inside chunks, which keep those addresses unused.
[[nodiscard]] std::vector<uint64_t> logical_superblocks(const ChunkMap& chunks);

}  // namespace backlog::btrfs
