// Fuzzes the superblock and its array of chunks, past the checksum.
#include "btrfs/disk/superblock.h"

#include "btrfs/disk/chunk_map.h"
#include "fuzz.h"
#include "specimen.h"

using namespace backlog::btrfs;

std::vector<std::string> fuzz::seeds() {
    return {testing::Specimen::get().superblock};
}

void fuzz::run(std::string_view input) {
    std::string block(input);
    block.resize(superblock_bytes);
    testing::seal(block);
    if (const std::optional<Superblock> super = parse_superblock(block, superblock_offsets[0])) {
        static_cast<void>(ChunkMap::from_system_array(super->system_chunks));
    }
}
