// Rebuilds bytes of a RAID5 or RAID6 chunk from the rest of their row.
#pragma once

#include "btrfs/disk/device_set.h"

namespace backlog::btrfs {

// How many different ways there are to rebuild a cell. Only a checksum can tell which is right.
[[nodiscard]] size_t count_rebuilds(const Chunk& chunk);

// Rebuilds `length` bytes at `logical`, all in one cell. False if a cell that it needs is lost.
[[nodiscard]] bool rebuild(const DeviceSet& devices, const Chunk& chunk, size_t way,
                           uint64_t logical, char* out, size_t length);

}  // namespace backlog::btrfs
