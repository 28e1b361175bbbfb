// A device's superblock: which volume it belongs to, and where that volume's last commit starts.
#pragma once

#include "btrfs/disk/format.h"

#include <optional>
#include <vector>

namespace backlog::btrfs {

struct BackupRoots {
    Subtree root_tree;  // Its generation is the commit's.
    Subtree chunk_tree;
};

struct Superblock {
    Uuid uuid{};
    Uuid metadata_uuid{};  // What tree blocks are stamped with.
    Uuid device_uuid{};
    uint64_t device_id = 0;
    uint64_t generation = 0;
    uint64_t flags = 0;
    uint64_t incompat_flags = 0;
    uint64_t compat_ro_flags = 0;
    Subtree root_tree;
    Subtree chunk_tree;
    bool has_log_tree = false;
    uint16_t checksum_type = 0;
    uint32_t sector_bytes = 0;
    uint32_t node_bytes = 0;
    std::string label;
    std::string system_chunks;         // Keys and chunk items: enough to read the chunk tree.
    std::vector<BackupRoots> backups;  // Of earlier commits, newest first.

    [[nodiscard]] bool is_seed() const { return (flags & BTRFS_SUPER_FLAG_SEEDING) != 0; }
};

[[nodiscard]] bool has_superblock_magic(Bytes block);

// Parses the superblock_bytes found at `position`. Gives nothing if the magic, the position or the
// checksum is wrong. Throws if it is sound but impossible, or needs a feature that is not handled.
[[nodiscard]] std::optional<Superblock> parse_superblock(Bytes block, uint64_t position);

}  // namespace backlog::btrfs
