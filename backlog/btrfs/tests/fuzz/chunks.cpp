// Fuzzes chunk items. Whatever is accepted must survive being stored, and its addresses must map
// to the devices and back.
#include <cassert>

#include "btrfs/tests/forge.h"
#include "btrfs/view/pieces.h"
#include "fuzz.h"

using namespace backlog::btrfs;

std::vector<std::string> fuzz::seeds() {
    std::vector<std::string> all;
    for (const uint64_t profile : {BTRFS_BLOCK_GROUP_RAID0, BTRFS_BLOCK_GROUP_RAID1C4,
                                   BTRFS_BLOCK_GROUP_RAID10, BTRFS_BLOCK_GROUP_RAID6}) {
        std::string seed =
            testing::raw_bytes(btrfs_disk_key{0, BTRFS_CHUNK_ITEM_KEY, htole64(1 << 20)}) +
            testing::raw_bytes(btrfs_chunk{.length = htole64(256 << 20),
                                           .stripe_len = htole64(cell_bytes),
                                           .type = htole64(profile),
                                           .num_stripes = htole16(4),
                                           .sub_stripes = htole16(2)});
        for (uint64_t device = 1; device < 4; ++device) {
            seed += testing::raw_bytes(btrfs_stripe{.devid = htole64(device)});
        }
        all.push_back(seed);
    }
    return all;
}

void fuzz::run(std::string_view input) {
    const ChunkMap chunks = ChunkMap::from_system_array(input);
    assert(ChunkMap::decode(chunks.encode()) == chunks);
    static_cast<void>(logical_superblocks(chunks));
    for (const Chunk& chunk : chunks.chunks()) {
        for (const uint64_t logical :
             {chunk.start, chunk.start + chunk.length / 3, chunk.end() - 1}) {
            assert(chunks.find(logical) == &chunk);
            const Place place = chunk.locate(logical, chunk.copies() - 1);
            bool found = false;
            for (size_t stripe = 0; stripe < chunk.stripes.size(); ++stripe) {
                chunk.for_each_place(stripe, logical, logical + 1, [&](const Place& back) {
                    found |= back.device == place.device && back.physical == place.physical;
                });
            }
            assert(found);
        }
    }
}
