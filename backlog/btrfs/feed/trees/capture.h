// Gets a whole tree for each subvolume into the catalog, even while the volume is written to.
#pragma once

#include "btrfs/catalog/state.h"
#include "btrfs/feed/trees/scan.h"

namespace backlog::btrfs {

struct Capture {
    Roots roots;                  // Every tree in it is whole.
    bool mixed = false;           // They are of several commits.
    std::vector<uint64_t> stale;  // Subvolumes that keep their version from `previous`.
    uint32_t passes = 0;
};

// The roots of the disk's superblock, which `reload` first reads again, or of a later one.
[[nodiscard]] Roots latest_roots(Disk& disk, bool reload);

// Starts from the disk's superblock, and leaves it, with its chunks, at the last commit read.
[[nodiscard]] Capture capture(Disk& disk, Scan& scan, const Inventory& previous);

}  // namespace backlog::btrfs
