// A place in a patched kernel's chain of runs, as the anchor stores it.
#pragma once

#include <cstdint>

namespace backlog::btrfs::kernel {

// Equal positions mean equal references, even on two copies of a volume: each run's checksum covers
// the one before it, and a chain that follows a loss starts from a random number. The default is
// that of an empty file system.
struct Position {
    uint64_t run = 1;   // The next one.
    uint64_t link = 0;  // The checksum of the last one.

    bool operator==(const Position&) const = default;
};

// That of an index which was seeded from a commit that the kernel did not record.
inline constexpr Position off_chain{0, 0};

}  // namespace backlog::btrfs::kernel
