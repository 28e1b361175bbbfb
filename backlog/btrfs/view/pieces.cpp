// Maps physical addresses back to logical ones.
#include "btrfs/view/pieces.h"

namespace backlog::btrfs {
namespace {

struct DeviceExtent {
    uint64_t device = 0;
    uint64_t first = 0;
    uint64_t end = 0;
    const Chunk* chunk = nullptr;
    size_t stripe = 0;

    [[nodiscard]] std::pair<uint64_t, uint64_t> order() const { return {device, end}; }

    // The piece for the physical addresses [low, high), which overlap this.
    [[nodiscard]] Piece piece(size_t range, uint64_t low, uint64_t high) const {
        low = std::max(low, first);
        high = std::min(high, end);
        uint64_t from = low - first;
        uint64_t to = high - first;
        if (chunk->stripes.size() > chunk->copies()) {
            from = from / cell_bytes * chunk->row_bytes();
            to = std::min(((to - 1) / cell_bytes + 1) * chunk->row_bytes(), chunk->length);
        }
        return {range, chunk->start + from, chunk->start + to, chunk, stripe, low, high};
    }
};

std::vector<DeviceExtent> device_extents(const ChunkMap& chunks) {
    std::vector<DeviceExtent> extents;
    for (const Chunk& chunk : chunks.chunks()) {
        for (size_t stripe = 0; stripe < chunk.stripes.size() && chunk.stripe_bytes() > 0;
             ++stripe) {
            const auto [device, offset] = chunk.stripes[stripe];
            extents.push_back({device, offset, offset + chunk.stripe_bytes(), &chunk, stripe});
        }
    }
    std::ranges::sort(extents, {}, &DeviceExtent::order);
    return extents;
}

}  // namespace

std::vector<Piece> cut_into_pieces(const ChunkMap& chunks,
                                   std::span<const backlog_btrfs_range> ranges) {
    std::vector<Piece> pieces;
    std::vector<DeviceExtent> extents;
    for (size_t number = 0; number < ranges.size(); ++number) {
        const backlog_btrfs_range& range = ranges[number];
        const uint64_t end = end_of(range);
        if (range.device == BACKLOG_BTRFS_LOGICAL) {
            pieces.push_back({number, range.start, end});
            continue;
        }
        static_cast<void>(chunks.device(range.device));
        if (extents.empty()) {
            extents = device_extents(chunks);
        }
        for (auto extent = std::ranges::upper_bound(extents, std::pair(range.device, range.start),
                                                    {}, &DeviceExtent::order);
             extent != extents.end() && extent->device == range.device &&
             std::max(extent->first, range.start) < end;
             ++extent) {
            pieces.push_back(extent->piece(number, range.start, end));
        }
    }
    std::erase_if(pieces, [](const Piece& piece) { return piece.first >= piece.end; });
    std::ranges::stable_sort(pieces, {}, &Piece::first);
    return pieces;
}

std::vector<uint64_t> logical_superblocks(const ChunkMap& chunks) {
    std::vector<uint64_t> addresses;
    for (const Chunk& chunk : chunks.chunks()) {
        for (size_t stripe = 0; stripe < chunk.stripes.size(); ++stripe) {
            const auto [device, offset] = chunk.stripes[stripe];
            const DeviceExtent extent{device, offset, offset + chunk.stripe_bytes(), &chunk,
                                      stripe};
            for (const uint64_t position : superblock_offsets) {
                if (position >= extent.first && position < extent.end) {
                    extent.piece(0, position, position + 1)
                        .for_each_part(0, UINT64_MAX,
                                       [&](const Place& at) { addresses.push_back(at.logical); });
                }
            }
        }
    }
    std::ranges::sort(addresses);
    addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
    return addresses;
}

}  // namespace backlog::btrfs
