// Parses extent items. btrfs's own trees are never shared, so each of their blocks has one back
// reference that names the tree.
#include "btrfs/disk/extent_tree.h"

#include "btrfs/disk/roots.h"

namespace backlog::btrfs {

const char* tree_name(uint64_t id) {
    switch (id) {
    case BTRFS_ROOT_TREE_OBJECTID:
        return "root tree";
    case BTRFS_EXTENT_TREE_OBJECTID:
        return "extent tree";
    case BTRFS_CHUNK_TREE_OBJECTID:
        return "chunk tree";
    case BTRFS_DEV_TREE_OBJECTID:
        return "device tree";
    case BTRFS_CSUM_TREE_OBJECTID:
        return "checksum tree";
    case BTRFS_QUOTA_TREE_OBJECTID:
        return "quota tree";
    case BTRFS_UUID_TREE_OBJECTID:
        return "uuid tree";
    case BTRFS_FREE_SPACE_TREE_OBJECTID:
        return "free space tree";
    case BTRFS_BLOCK_GROUP_TREE_OBJECTID:
        return "block group tree";
    case BTRFS_TREE_LOG_OBJECTID:
        return "log tree";
    case BTRFS_TREE_RELOC_OBJECTID:
        return "relocation tree";
    case BTRFS_DATA_RELOC_TREE_OBJECTID:
        return "data relocation tree";
    default:
        return is_subvolume(id) ? nullptr : "unknown tree";
    }
}

namespace {

void note_owner(Allocation& allocation, uint64_t tree) {
    // The only files in the root tree are the space cache's.
    const bool cache = !allocation.is_tree_block && tree == BTRFS_ROOT_TREE_OBJECTID;
    if (allocation.internal == nullptr) {
        allocation.internal = cache ? "space cache" : tree_name(tree);
    }
}

Allocation parse_extent(const Key& key, Bytes item, uint32_t node_bytes) {
    const auto raw = load<btrfs_extent_item>(item);
    const bool skinny = key.type == BTRFS_METADATA_ITEM_KEY;
    Allocation allocation{
        .start = key.objectid,
        .length = std::min(skinny ? node_bytes : key.offset, UINT64_MAX - key.objectid),
        .generation = le64toh(raw.generation),
        .is_tree_block = (le64toh(raw.flags) & BTRFS_EXTENT_FLAG_TREE_BLOCK) != 0,
    };
    const bool has_info = allocation.is_tree_block && !skinny;
    for (size_t at = sizeof raw + (has_info ? sizeof(btrfs_tree_block_info) : 0);
         at < item.size();) {
        // Both kinds that name a tree do so in their first field.
        const auto reference = load<btrfs_extent_inline_ref>(item, at);
        switch (reference.type) {
        case BTRFS_TREE_BLOCK_REF_KEY:
            note_owner(allocation, le64toh(reference.offset));
            at += sizeof reference;
            break;
        case BTRFS_EXTENT_DATA_REF_KEY:
            note_owner(allocation, le64toh(reference.offset));
            at += sizeof reference.type + sizeof(btrfs_extent_data_ref);
            break;
        case BTRFS_SHARED_DATA_REF_KEY:
            at += sizeof reference + sizeof(btrfs_shared_data_ref);
            break;
        case BTRFS_SHARED_BLOCK_REF_KEY:
        case extent_owner_ref_key:
            at += sizeof reference;
            break;
        default:
            fail_invalid("extent " + std::to_string(key.objectid) + " has an unknown reference");
        }
    }
    return allocation;
}

void end_lost_stretch(std::vector<Allocation>& found, uint64_t end) {
    if (found.empty() || !found.back().is_lost) {
        return;
    }
    if (end > found.back().start) {
        found.back().length = end - found.back().start;
    } else {
        found.pop_back();
    }
}

}  // namespace

TreeReader* ExtentTree::reader() {
    if (generation_ == disk_.superblock().generation) {
        return reader_ ? &*reader_ : nullptr;
    }
    reader_.reset();
    uint64_t tree = BTRFS_ROOT_TREE_OBJECTID;
    try {
        if (const std::optional<Subtree> root = find_tree(disk_, BTRFS_EXTENT_TREE_OBJECTID)) {
            tree = BTRFS_EXTENT_TREE_OBJECTID;
            static_cast<void>(reader_.emplace(disk_, *root).floor({}));
        } else if (disk_.losses().empty()) {
            fail_invalid("the root tree has no extent tree");
        }
    } catch (const Unreadable& failure) {
        if (!disk_.writes_off(failure, tree)) {
            throw;
        }
        reader_.reset();
    }
    generation_ = disk_.superblock().generation;
    return reader_ ? &*reader_ : nullptr;
}

std::vector<Allocation> ExtentTree::overlapping(uint64_t first, uint64_t end) {
    std::vector<Allocation> found;
    const auto take = [&](const Key& key, Bytes item) {
        if (key.type == BTRFS_EXTENT_ITEM_KEY || key.type == BTRFS_METADATA_ITEM_KEY) {
            const Allocation allocation = parse_extent(key, item, disk_.superblock().node_bytes);
            end_lost_stretch(found, allocation.start);
            if (allocation.start + allocation.length > first) {
                found.push_back(allocation);
            }
        } else if (!found.empty() && found.back().start == key.objectid) {
            if (key.type == BTRFS_TREE_BLOCK_REF_KEY) {
                note_owner(found.back(), key.offset);
            } else if (key.type == BTRFS_EXTENT_DATA_REF_KEY) {
                note_owner(found.back(), le64toh(load<btrfs_extent_data_ref>(item).root));
            }
        }
    };
    // The last extent of a lost block may reach to the next that is known.
    const auto gap = [&](const KeyRange& keys) {
        const uint64_t known = found.empty() ? first : found.back().start + found.back().length;
        if (const uint64_t start = std::max(keys.first.objectid, known); start < end) {
            found.push_back({.start = start, .length = end - start, .is_lost = true});
        }
    };
    with_fresh_commit(disk_, [&] {
        found.clear();
        TreeReader* const tree = reader();
        if (tree == nullptr) {
            gap({});
            return;
        }
        // All the items of an extent share its address, so this finds one that began earlier.
        const Key before = tree->floor({first, UINT8_MAX, UINT64_MAX}).value_or(Key{});
        tree->scan({before.objectid, 0, 0}, {end - 1, UINT8_MAX, UINT64_MAX}, take, gap);
    });
    return found;
}

}  // namespace backlog::btrfs
