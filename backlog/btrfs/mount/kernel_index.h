// What a kernel with the series offers for a volume that it records. docs/format/kernel.md gives
// the calls.
#pragma once

#include "btrfs/mount/mount.h"

#include <span>

namespace backlog::btrfs::kernel {

// A file extent item, and a span of the subvolumes that have it.
struct BaseReference {
    uint64_t start;
    uint64_t length;
    uint64_t inode;
    uint64_t offset;
    uint64_t skip;
    uint64_t used;
    uint64_t flags;
    uint32_t first_subvolume;
    uint32_t end_subvolume;
};

// One of the calls that hand a base over.
struct BasePart {
    uint64_t series = 0;
    uint64_t generation = 0;
    bool is_first = true;
    std::span<const BaseReference> references;
    std::span<const uint64_t> subvolumes;  // Empty in all but the last.
};

[[nodiscard]] bool needs_base(const Mount& mount);

// These return 0, or an errno.
[[nodiscard]] int give_base(const Mount& mount, const BasePart& part);
[[nodiscard]] int release_runs(const Mount& mount, uint64_t before);

}  // namespace backlog::btrfs::kernel
