// Tells which bad bytes a mirror or parity still covers. It is arithmetic alone, and reads nothing.
//
// In every profile, the bytes that can stand in for a byte lie at the same offset into other
// stripes of its chunk: its peers. A bad byte is lost where too many of its peers are bad too.
#pragma once

#include "btrfs/disk/chunk_map.h"

#include <backlog/btrfs.h>

namespace backlog::btrfs {

using Ranges = std::vector<backlog_btrfs_range>;

// Rounds out to whole sectors, sorts by device and address, and joins what touches.
[[nodiscard]] Ranges to_whole_sectors(Ranges ranges, uint64_t sector_bytes);

class Redundancy {
public:
    // `bad` is all that holds no good copy, as to_whole_sectors() leaves it.
    Redundancy(const ChunkMap& chunks, Ranges bad) : chunks_(chunks), bad_(std::move(bad)) {}

    struct Verdicts {
        Ranges ranges;
        std::vector<bool> recoverable;
    };

    // Cuts bad ranges, sorted and apart, into parts that each have one verdict.
    [[nodiscard]] Verdicts judge(const Ranges& ranges) const;

    // Data has a checksum for each sector, so each may come from another copy.
    [[nodiscard]] bool data_survives(backlog_range logical) const;
    // A tree block has one checksum, and btrfs takes all of it from one copy or rebuilds all of it.
    [[nodiscard]] bool block_survives(backlog_range logical) const;
    [[nodiscard]] bool is_bad(backlog_btrfs_range range) const { return !bad_in(range).empty(); }
    // Any copy on any device will do.
    [[nodiscard]] bool superblock_survives() const;

private:
    [[nodiscard]] std::span<const backlog_btrfs_range> bad_in(backlog_btrfs_range range) const;
    [[nodiscard]] Ranges uncovered(const Chunk& chunk, size_t stripe,
                                   backlog_btrfs_range range) const;
    [[nodiscard]] Ranges uncovered(const Chunk& chunk, backlog_range logical) const;
    [[nodiscard]] bool any_bad(const Ranges& ranges) const;

    const ChunkMap& chunks_;
    Ranges bad_;
};

}  // namespace backlog::btrfs
