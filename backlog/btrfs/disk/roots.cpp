// Parses the items of the root tree.
#include "btrfs/disk/roots.h"

#include "btrfs/disk/tree_reader.h"

#include <fmt/core.h>

namespace backlog::btrfs {
namespace {

// Root items from before Linux 3.6 end here, and such a kernel leaves the later fields stale.
constexpr size_t old_root_item_bytes = offsetof(btrfs_root_item, generation_v2);

btrfs_root_item load_root_item(Bytes item) {
    if (item.size() < old_root_item_bytes) {
        fail_invalid("a root item is too short");
    }
    btrfs_root_item raw{};
    std::memcpy(&raw, item.data(), std::min(item.size(), sizeof raw));
    if (raw.generation_v2 != raw.generation) {
        raw = {};
        std::memcpy(&raw, item.data(), old_root_item_bytes);
    }
    return raw;
}

Subtree tree_of(const Key& key, const btrfs_root_item& raw) {
    if (raw.level >= tree_levels) {
        fail_invalid(fmt::format("tree {} has {} levels", key.objectid, raw.level + 1));
    }
    return {{le64toh(raw.bytenr), le64toh(raw.generation)}, raw.level};
}

SubvolumeRoot to_subvolume(const Key& key, const btrfs_root_item& raw) {
    const auto seconds = [](const btrfs_timespec& time) {
        return static_cast<int64_t>(le64toh(time.sec));
    };
    return {
        .id = key.objectid,
        .tree = tree_of(key, raw),
        .uuid = to_uuid(raw.uuid),
        .origin_uuid = to_uuid(raw.parent_uuid),
        .received_uuid = to_uuid(raw.received_uuid),
        .read_only = (le64toh(raw.flags) & BTRFS_ROOT_SUBVOL_RDONLY) != 0,
        .created_generation = raw.otransid != 0 ? le64toh(raw.otransid) : key.offset,
        .created_time = seconds(raw.otime),
        .received_time = seconds(raw.rtime),
        .changed_time = seconds(raw.ctime),
        .changed_nanoseconds = le32toh(raw.ctime.nsec),
        .changed_generation = le64toh(raw.ctransid),
    };
}

void take_subvolume_item(Roots& roots, const Key& key, Bytes item) {
    const bool known = !roots.subvolumes.empty() && roots.subvolumes.back().id == key.objectid;
    if (key.type == BTRFS_ROOT_ITEM_KEY) {
        // Of several items for one tree, the kernel takes the last.
        if (known) {
            roots.subvolumes.pop_back();
        }
        const btrfs_root_item raw = load_root_item(item);
        if (raw.refs == 0) {
            roots.cleaning = true;
        } else {
            roots.subvolumes.push_back(to_subvolume(key, raw));
        }
    } else if (key.type == BTRFS_ROOT_BACKREF_KEY && known) {
        const auto raw = load<btrfs_root_ref>(item);
        SubvolumeRoot& subvolume = roots.subvolumes.back();
        subvolume.parent_id = key.offset;
        subvolume.parent_directory = le64toh(raw.dirid);
        subvolume.name = load_name(item, sizeof raw, le16toh(raw.name_len));
    }
}

}  // namespace

const SubvolumeRoot* Roots::find(uint64_t id) const {
    const auto found = std::ranges::lower_bound(subvolumes, id, {}, &SubvolumeRoot::id);
    return found != subvolumes.end() && found->id == id ? &*found : nullptr;
}

Roots read_roots(const Disk& disk) {
    Roots roots{.generation = disk.superblock().generation,
                .root_tree = disk.superblock().root_tree};
    uint64_t newest_generation = 0;
    TreeReader reader(disk, roots.root_tree);
    reader.scan({}, last_key, [&](const Key& key, Bytes item) {
        if (is_subvolume(key.objectid)) {
            take_subvolume_item(roots, key, item);
            if (key.type == BTRFS_ROOT_ITEM_KEY && !roots.subvolumes.empty() &&
                (newest_generation == 0 ||
                 roots.subvolumes.back().tree.pointer.generation > newest_generation)) {
                newest_generation = roots.subvolumes.back().tree.pointer.generation;
                roots.newest_leaf = {{reader.leaf().pointer(), 0}, reader.leaf().fingerprint()};
            }
        } else if (key.objectid == BTRFS_TREE_RELOC_OBJECTID) {
            roots.relocating = true;
        } else if (key.objectid == BTRFS_ROOT_TREE_DIR_OBJECTID && key.type == BTRFS_DIR_ITEM_KEY) {
            const auto entry = load<btrfs_dir_item>(item);
            if (load_name(item, sizeof entry, le16toh(entry.name_len)) == "default") {
                roots.default_id = le64toh(entry.location.objectid);
            }
        }
    });
    if (roots.subvolumes.empty() && !disk.losses().empty()) {
        fail_invalid("every part of the root tree that lists a subvolume is lost");
    }
    if (roots.find(BTRFS_FS_TREE_OBJECTID) == nullptr && disk.losses().empty()) {
        fail_invalid("the root tree has no top-level subvolume");
    }
    return roots;
}

std::optional<Subtree> find_tree(const Disk& disk, uint64_t id) {
    std::optional<Subtree> found;
    TreeReader(disk, disk.superblock().root_tree)
        .scan({id, BTRFS_ROOT_ITEM_KEY, 0}, {id, BTRFS_ROOT_ITEM_KEY, UINT64_MAX},
              [&](const Key& key, Bytes item) { found = tree_of(key, load_root_item(item)); });
    return found;
}

}  // namespace backlog::btrfs
