// Sweeps along a stripe, counting the peers that are bad at each offset.
#include "btrfs/jobs/damage/redundancy.h"

#include "btrfs/view/pieces.h"

namespace backlog::btrfs {
namespace {

std::pair<uint64_t, uint64_t> start_order(const backlog_btrfs_range& range) {
    return {range.device, range.start};
}

std::pair<uint64_t, uint64_t> end_order(const backlog_btrfs_range& range) {
    return {range.device, end_of(range)};
}

void sort_and_join(Ranges& ranges) {
    std::ranges::sort(ranges, {}, start_order);
    size_t kept = 0;
    for (const backlog_btrfs_range& range : ranges) {
        if (kept > 0 && start_order(range) <= end_order(ranges[kept - 1])) {
            backlog_btrfs_range& last = ranges[kept - 1];
            last.length = std::max(end_of(last), end_of(range)) - last.start;
        } else {
            ranges[kept++] = range;
        }
    }
    ranges.resize(kept);
}

// Where one copy of a logical range lies. What is past the chunk's end is left out.
Ranges places(const Chunk& chunk, backlog_range logical, size_t copy) {
    Ranges found;
    const uint64_t end = logical.start + std::min(logical.length, chunk.end() - logical.start);
    for (uint64_t at = logical.start; at < end; at += found.back().length) {
        const Place place = chunk.locate(at, copy);
        found.push_back({place.device, place.physical, std::min(place.length, end - at)});
    }
    return found;
}

}  // namespace

Ranges to_whole_sectors(Ranges ranges, uint64_t sector_bytes) {
    std::erase_if(ranges, [](const backlog_btrfs_range& range) { return range.length == 0; });
    for (backlog_btrfs_range& range : ranges) {
        const uint64_t end = end_of(range);
        const uint64_t padding = (sector_bytes - end % sector_bytes) % sector_bytes;
        range.start -= range.start % sector_bytes;
        range.length = end + std::min(padding, UINT64_MAX - end) - range.start;
    }
    sort_and_join(ranges);
    return ranges;
}

std::span<const backlog_btrfs_range> Redundancy::bad_in(backlog_btrfs_range range) const {
    const auto first = std::ranges::upper_bound(bad_, start_order(range), {}, end_order);
    return {first, std::ranges::lower_bound(first, bad_.end(), end_order(range), {}, start_order)};
}

bool Redundancy::any_bad(const Ranges& ranges) const {
    return std::ranges::any_of(ranges, [&](const auto& range) { return !bad_in(range).empty(); });
}

// The parts of `range`, which lies in the stripe, that its peers could not replace.
Ranges Redundancy::uncovered(const Chunk& chunk, size_t stripe, backlog_btrfs_range range) const {
    const bool parity = chunk.parity_cells() > 0;
    const size_t group = parity ? chunk.stripes.size() : chunk.copies();
    const auto fatal = static_cast<int>(parity ? chunk.parity_cells() : chunk.copies() - 1);
    const uint64_t within = range.start - chunk.stripes[stripe].offset;

    // Offsets into the range at which a peer turns bad, or good again.
    std::vector<std::pair<uint64_t, int>> changes{{range.length, 0}};
    for (size_t peer = stripe / group * group; peer < (stripe / group + 1) * group; ++peer) {
        if (peer == stripe) {
            continue;
        }
        const backlog_btrfs_range there{chunk.stripes[peer].device,
                                        chunk.stripes[peer].offset + within, range.length};
        for (const backlog_btrfs_range& bad : bad_in(there)) {
            changes.emplace_back(std::max(bad.start, there.start) - there.start, 1);
            changes.emplace_back(std::min(end_of(bad), end_of(there)) - there.start, -1);
        }
    }
    std::ranges::sort(changes);

    Ranges found;
    uint64_t at = 0;
    int bad_peers = 0;
    for (const auto& [offset, change] : changes) {
        if (offset > at && bad_peers >= fatal) {
            found.push_back({range.device, range.start + at, offset - at});
        }
        at = offset;
        bad_peers += change;
    }
    return found;
}

// The same for the first copy of a logical range.
Ranges Redundancy::uncovered(const Chunk& chunk, backlog_range logical) const {
    Ranges found;
    for (const backlog_btrfs_range& place : places(chunk, logical, 0)) {
        // Two stripes of DUP share a device, but the first copy is in the first.
        const auto stripe = std::ranges::find(chunk.stripes, place.device, &Stripe::device);
        const Ranges more = uncovered(chunk, stripe - chunk.stripes.begin(), place);
        found.insert(found.end(), more.begin(), more.end());
    }
    return found;
}

Redundancy::Verdicts Redundancy::judge(const Ranges& ranges) const {
    Ranges lost;
    for (const Piece& piece : cut_into_pieces(chunks_, ranges)) {
        const Ranges more = uncovered(*piece.chunk, piece.stripe,
                                      {ranges[piece.range].device, piece.physical_first,
                                       piece.physical_end - piece.physical_first});
        lost.insert(lost.end(), more.begin(), more.end());
    }
    sort_and_join(lost);

    Verdicts verdicts;
    auto next = lost.begin();
    for (const backlog_btrfs_range& range : ranges) {
        uint64_t at = range.start;
        const auto cut = [&](uint64_t end, bool recoverable) {
            if (end > at) {
                verdicts.ranges.push_back({range.device, at, end - at});
                verdicts.recoverable.push_back(recoverable);
                at = end;
            }
        };
        for (; next != lost.end() && end_order(*next) <= end_order(range); ++next) {
            cut(next->start, true);
            cut(end_of(*next), false);
        }
        cut(end_of(range), true);
    }
    return verdicts;
}

bool Redundancy::data_survives(backlog_range logical) const {
    const Chunk* chunk = chunks_.find(logical.start);
    return chunk != nullptr && !any_bad(uncovered(*chunk, logical));
}

bool Redundancy::block_survives(backlog_range logical) const {
    const Chunk* chunk = chunks_.find(logical.start);
    if (chunk == nullptr) {
        return false;
    }
    for (size_t copy = 0; copy < chunk->copies(); ++copy) {
        if (!any_bad(places(*chunk, logical, copy))) {
            return true;
        }
    }
    return chunk->parity_cells() > 0 && uncovered(*chunk, logical).empty();
}

bool Redundancy::superblock_survives() const {
    return std::ranges::any_of(chunks_.devices(), [&](const DeviceItem& device) {
        return std::ranges::any_of(superblock_offsets, [&](uint64_t position) {
            return position + superblock_bytes < device.total_bytes &&
                   bad_in({device.id, position, superblock_bytes}).empty();
        });
    });
}

}  // namespace backlog::btrfs
