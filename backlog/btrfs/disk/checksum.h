// The four checksums of btrfs. A superblock or tree block opens with the checksum of its rest.
#pragma once

#include "btrfs/disk/format.h"

namespace backlog::btrfs {

using Checksum = std::array<uint8_t, BTRFS_CSUM_SIZE>;

[[nodiscard]] bool is_known_checksum(uint16_t type);

// What `block` should open with, padded with zeros. The type must be known.
[[nodiscard]] Checksum compute_checksum(uint16_t type, Bytes block);

[[nodiscard]] bool checksum_matches(uint16_t type, Bytes block);

// A sector of data has its checksum, of checksum_width() bytes, in the checksum tree.
[[nodiscard]] size_t checksum_width(uint16_t type);
[[nodiscard]] bool data_matches(uint16_t type, Bytes sector, Bytes stored);

}  // namespace backlog::btrfs
