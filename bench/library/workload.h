// The work that every contestant gets: 4M adds and removes of 4 KiB blocks in 100 checkpoints.
//
// Files are mostly small. Their blocks come from eight allocation groups in turn, or from those
// that earlier checkpoints freed, so updates arrive out of address order. A third of the updates
// remove a random reference of an earlier checkpoint, so none is pruned. Every checkpoint is kept
// as a snapshot, so none is purged either, and all contestants hold the same information
// throughout.
#pragma once

#include <cstdint>
#include <vector>

namespace bench {

inline constexpr uint64_t block_bytes = 4096;
inline constexpr uint32_t checkpoint_count = 100;
inline constexpr uint32_t updates_per_checkpoint = 40'000;
inline constexpr int64_t update_count = int64_t{checkpoint_count} * updates_per_checkpoint;

struct Update {
    uint32_t block;
    uint32_t inode;
    uint32_t offset;  // In blocks.
    bool removes;
};

struct Workload {
    // Element n is checkpoint n + 1.
    std::vector<std::vector<Update>> checkpoints;
    // The blocks of random adds, to look up.
    std::vector<uint32_t> targets;
};

const Workload& workload();

// Sums up answers in any order, so that contestants can be compared.
struct Digest {
    uint64_t answers = 0;
    uint64_t sum = 0;

    // The reference is in the snapshots from `first` to before `end`. The head counts as the last.
    void add(uint64_t block, uint64_t inode, uint64_t offset, uint64_t first, uint64_t end) {
        answers++;
        sum += (block << 32 | inode) * 0x9e3779b97f4a7c15 ^ (offset << 32 | first << 16 | end);
    }

    bool operator==(const Digest&) const = default;
};

// Ranges of blocks.
struct Lookups {
    std::vector<uint32_t> firsts;
    uint32_t length;
};

// The right answer, worked out from the updates alone.
Digest expected_digest(const Lookups& lookups);

}  // namespace bench
