// Parses a superblock, and refuses every feature that could change what the trees mean.
#include "btrfs/disk/superblock.h"

#include "btrfs/disk/checksum.h"

#include <fmt/core.h>
#include <bit>

namespace backlog::btrfs {
namespace {

// Everything up to RAID1C34, and simple quotas.
constexpr uint64_t handled_incompat_flags = ((1ULL << 12) - 1) | (1ULL << 16);
// Tree blocks have two kinds of stamp, or (bit 40) of checksum.
constexpr uint64_t half_converted_flags =
    BTRFS_SUPER_FLAG_CHANGING_FSID | BTRFS_SUPER_FLAG_CHANGING_FSID_V2 | (1ULL << 40);

std::string feature_name(int bit) {
    switch (bit) {
    case 12:
        return "zoned";
    case 13:
        return "extent-tree-v2";
    case 14:
        return "raid-stripe-tree";
    case 15:
        return "encryption";
    case 17:
        return "remap-tree";
    default:
        return fmt::format("unknown incompat bit {}", bit);
    }
}

[[noreturn]] void refuse(const std::string& feature) {
    throw DiskError(BACKLOG_UNSUPPORTED,
                    fmt::format("the volume uses a btrfs feature that is not supported: {}; use "
                                "`btrfs inspect-internal logical-resolve` on it",
                                feature));
}

void check_features(const Superblock& super) {
    std::string names;
    for (uint64_t rest = super.incompat_flags & ~handled_incompat_flags; rest != 0;
         rest &= rest - 1) {
        names += (names.empty() ? "" : ", ") + feature_name(std::countr_zero(rest));
    }
    if (!names.empty()) {
        refuse(names);
    }
    if ((super.flags & half_converted_flags) != 0) {
        throw DiskError(BACKLOG_UNSUPPORTED,
                        "a change of the volume's UUID or checksum was interrupted; finish it with "
                        "btrfstune");
    }
}

void check_geometry(const Superblock& super) {
    if (!std::has_single_bit(super.sector_bytes) || !std::has_single_bit(super.node_bytes) ||
        super.sector_bytes < sector_bytes_min || super.node_bytes < super.sector_bytes ||
        super.node_bytes > node_bytes_max) {
        fail_invalid(fmt::format("the superblock gives sectors of {} bytes and nodes of {}",
                                 super.sector_bytes, super.node_bytes));
    }
    if (super.root_tree.level >= tree_levels || super.chunk_tree.level >= tree_levels) {
        fail_invalid("the superblock gives a tree too many levels");
    }
}

// Whether the block would be whole with one of the known types in place of its own.
bool has_damaged_checksum_type(Bytes block) {
    std::string mended(block.substr(0, superblock_bytes));
    for (uint16_t type = 0; is_known_checksum(type); ++type) {
        const uint16_t stored = htole16(type);
        std::memcpy(&mended[offsetof(RawSuperblock, checksum_type)], &stored, sizeof stored);
        if (checksum_matches(type, mended)) {
            return true;
        }
    }
    return false;
}

}  // namespace

bool has_superblock_magic(Bytes block) {
    return block.size() >= superblock_bytes &&
           block.substr(offsetof(RawSuperblock, magic), 8) == "_BHRfS_M";
}

std::optional<Superblock> parse_superblock(Bytes block, uint64_t position) {
    if (!has_superblock_magic(block)) {
        return std::nullopt;
    }
    const auto raw = load<RawSuperblock>(block);
    const uint16_t checksum_type = le16toh(raw.checksum_type);
    if (le64toh(raw.position) != position) {
        return std::nullopt;
    }
    if (!is_known_checksum(checksum_type)) {
        if (has_damaged_checksum_type(block)) {
            return std::nullopt;
        }
        refuse(fmt::format("checksum type {}", checksum_type));
    }
    if (!checksum_matches(checksum_type, block.substr(0, superblock_bytes))) {
        return std::nullopt;
    }
    if (le32toh(raw.system_chunks_bytes) > sizeof raw.system_chunks) {
        fail_invalid("the superblock's chunk array runs past its end");
    }
    const bool renamed = (le64toh(raw.incompat_flags) & BTRFS_FEATURE_INCOMPAT_METADATA_UUID) != 0;
    Superblock super{
        .uuid = to_uuid(raw.fsid),
        .metadata_uuid = to_uuid(renamed ? raw.metadata_uuid : raw.fsid),
        .device_uuid = to_uuid(raw.device.uuid),
        .device_id = le64toh(raw.device.devid),
        .generation = le64toh(raw.generation),
        .flags = le64toh(raw.flags),
        .incompat_flags = le64toh(raw.incompat_flags),
        .compat_ro_flags = le64toh(raw.compat_ro_flags),
        .root_tree = {{le64toh(raw.root_tree), le64toh(raw.generation)}, raw.root_tree_level},
        .chunk_tree = {{le64toh(raw.chunk_tree), le64toh(raw.chunk_tree_generation)},
                       raw.chunk_tree_level},
        .has_log_tree = raw.log_tree != 0,
        .checksum_type = checksum_type,
        .sector_bytes = le32toh(raw.sector_bytes),
        .node_bytes = le32toh(raw.node_bytes),
        .label = {raw.label, strnlen(raw.label, sizeof raw.label)},
        .system_chunks = {raw.system_chunks, le32toh(raw.system_chunks_bytes)},
    };
    for (const RawBackupRoots& backup : raw.backups) {
        if (backup.root_tree != 0 && le64toh(backup.generation) < super.generation &&
            std::max(backup.root_tree_level, backup.chunk_tree_level) < tree_levels) {
            super.backups.push_back(
                {{{le64toh(backup.root_tree), le64toh(backup.generation)}, backup.root_tree_level},
                 {{le64toh(backup.chunk_tree), le64toh(backup.chunk_tree_generation)},
                  backup.chunk_tree_level}});
        }
    }
    std::ranges::sort(super.backups, std::greater(), [](const BackupRoots& backup) {
        return backup.root_tree.pointer.generation;
    });
    check_features(super);
    check_geometry(super);
    return super;
}

}  // namespace backlog::btrfs
