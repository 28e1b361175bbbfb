// Lays out the blocks of a forged volume.
#include "btrfs/tests/forge.h"

#include "base/system.h"
#include "btrfs/disk/checksum.h"

#include <fcntl.h>
#include <unistd.h>
#include <set>

namespace backlog::btrfs::testing {
namespace {

constexpr uint8_t fsid_byte = 0x42;
constexpr uint64_t volume_bytes = uint64_t{1} << 40;
constexpr size_t block_entries_max = 6;

btrfs_disk_key raw_key(const Key& key) {
    return {htole64(key.objectid), key.type, htole64(key.offset)};
}

bool starts_block(const Key& key, uint8_t level) {
    return HashPointer()({key.objectid * 31 + key.type, key.offset * 7 + level}) % 4 == 0;
}

btrfs_dev_item device_item() {
    return {.devid = htole64(1), .total_bytes = htole64(volume_bytes)};
}

std::string chunk_item() {
    return raw_bytes(btrfs_chunk{
        .length = htole64(volume_bytes / 2),
        .stripe_len = htole64(65536),
        .type = htole64(BTRFS_BLOCK_GROUP_DATA | BTRFS_BLOCK_GROUP_METADATA),
        .num_stripes = htole16(1),
        .stripe = {.devid = htole64(1), .offset = htole64(Forge::chunk_start)},
    });
}

std::string root_item(const Subtree& tree, const ForgedSubvolume& subvolume) {
    btrfs_root_item raw{};
    raw.generation = raw.generation_v2 = htole64(tree.pointer.generation);
    raw.bytenr = htole64(tree.pointer.address);
    raw.level = tree.level;
    raw.refs = htole32(1);
    raw.flags = htole64(subvolume.read_only ? BTRFS_ROOT_SUBVOL_RDONLY : 0);
    raw.ctime.nsec = htole32(subvolume.changed_nanoseconds);
    raw.ctransid = htole64(subvolume.changed_generation);
    raw.otransid = htole64(subvolume.created_generation);
    std::memcpy(raw.uuid, &subvolume.serial, sizeof subvolume.serial);
    std::memcpy(raw.parent_uuid, &subvolume.origin_serial, sizeof subvolume.origin_serial);
    return raw_bytes(raw);
}

// A node's "items" are the packed pointers to its children.
std::string lay_out(uint8_t level, const Items& items) {
    std::string table;
    std::string data;
    for (const auto& [key, item] : items) {
        if (level > 0) {
            table += raw_bytes(raw_key(key)) + item;
            continue;
        }
        data.insert(0, item);
        const size_t offset = Forge::node_bytes - sizeof(RawHeader) - data.size();
        table += raw_bytes(RawItem{raw_key(key), htole32(static_cast<uint32_t>(offset)),
                                   htole32(static_cast<uint32_t>(item.size()))});
    }
    table.resize(Forge::node_bytes - sizeof(RawHeader) - data.size());
    return table + data;
}

}  // namespace

void seal(std::string& block) {
    const Checksum checksum = compute_checksum(BTRFS_CSUM_TYPE_CRC32, block);
    std::memcpy(block.data(), checksum.data(), checksum.size());
}

void ForgedSubvolume::link(uint64_t inode, uint64_t parent, const std::string& name) {
    const btrfs_inode_ref reference{.name_len = htole16(static_cast<uint16_t>(name.size()))};
    items[{inode, BTRFS_INODE_REF_KEY, parent}] = raw_bytes(reference) + name;
    items[{parent, BTRFS_DIR_INDEX_KEY, inode}] =
        raw_bytes(btrfs_dir_item{.location = raw_key({inode, BTRFS_INODE_ITEM_KEY, 0})});
}

void ForgedSubvolume::unlink(uint64_t inode) {
    std::erase_if(items, [&](const auto& item) {
        const Key& key = item.first;
        return (key.type == BTRFS_INODE_REF_KEY && key.objectid == inode) ||
               (key.type == BTRFS_DIR_INDEX_KEY && key.offset == inode);
    });
}

void ForgedSubvolume::put_extent(uint64_t inode, uint64_t offset, uint64_t start, uint64_t length,
                                 uint64_t skip, uint64_t used, uint32_t flags) {
    btrfs_file_extent_item raw{};
    raw.compression = (flags & BACKLOG_COMPRESSED) != 0 ? 1 : 0;
    raw.type =
        (flags & BACKLOG_PREALLOCATED) != 0 ? BTRFS_FILE_EXTENT_PREALLOC : BTRFS_FILE_EXTENT_REG;
    raw.disk_bytenr = htole64(start);
    raw.disk_num_bytes = htole64(length);
    raw.offset = htole64(skip);
    raw.num_bytes = htole64(used != 0 ? used : length);
    items[{inode, BTRFS_EXTENT_DATA_KEY, offset}] = raw_bytes(raw);
}

Forge::Forge(std::string image) : path(std::move(image)) {
    static_cast<void>(open_path(path, O_WRONLY | O_CREAT | O_TRUNC));
    create(BTRFS_FS_TREE_OBJECTID);
}

ForgedSubvolume& Forge::create(uint64_t id, uint64_t origin, bool read_only) {
    ForgedSubvolume made{.serial = ++serials_, .created_generation = generation_ + 1};
    made.read_only = read_only;
    if (origin != 0) {
        made.items = subvolumes.at(origin).items;
        made.origin_serial = subvolumes.at(origin).serial;
    }
    return subvolumes[id] = std::move(made);
}

void Forge::write(uint64_t address, Bytes bytes) const {
    const Descriptor file = open_path(path, O_WRONLY);
    if (::pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) < 0) {
        fail_system("write", path);
    }
}

Pointer Forge::write_block(uint8_t level, const Items& items, uint64_t salt) {
    const std::string body = lay_out(level, items);
    const auto [at, added] = next_.try_emplace(raw_bytes(salt) + raw_bytes(level) + body);
    if (const auto old = live_.find(at->first); old != live_.end()) {
        return at->second = old->second;
    }
    if (added) {
        if (free_.empty()) {
            free_.push_back(std::exchange(next_address_, next_address_ + node_bytes));
        }
        at->second = {free_.back(), generation_};
        free_.pop_back();
        RawHeader header{.address = htole64(at->second.address),
                         .generation = htole64(generation_),
                         .count = htole32(static_cast<uint32_t>(items.size())),
                         .level = level};
        std::ranges::fill(header.fsid, fsid_byte);
        std::string block = raw_bytes(header) + body;
        seal(block);
        write(at->second.address, block);
        ++blocks_written_;
    }
    return at->second;
}

// As in btrfs, no two trees have the same root block.
Subtree Forge::write_tree(uint64_t id, const Items& items) {
    Items entries = items;
    for (uint8_t level = 0;; ++level) {
        std::vector<Items> blocks(1);
        for (const auto& entry : entries) {
            if (blocks.back().size() == block_entries_max ||
                (blocks.back().size() > 1 && starts_block(entry.first, level))) {
                blocks.emplace_back();
            }
            blocks.back().insert(entry);
        }
        if (blocks.size() == 1) {
            return {write_block(level, blocks[0], id), level};
        }
        entries.clear();
        for (const Items& block : blocks) {
            const Pointer pointer = write_block(level, block, 0);
            entries[block.begin()->first] =
                raw_bytes(htole64(pointer.address)) + raw_bytes(htole64(pointer.generation));
        }
    }
}

void Forge::write_superblock(const Subtree& root_tree, const Subtree& chunk_tree) const {
    RawSuperblock raw{};
    std::ranges::fill(raw.fsid, fsid_byte);
    std::memcpy(raw.magic, "_BHRfS_M", sizeof raw.magic);
    raw.position = htole64(superblock_offsets[0]);
    raw.generation = htole64(generation_);
    raw.root_tree = htole64(root_tree.pointer.address);
    raw.root_tree_level = root_tree.level;
    raw.chunk_tree = htole64(chunk_tree.pointer.address);
    raw.chunk_tree_generation = htole64(chunk_tree.pointer.generation);
    raw.sector_bytes = raw.node_bytes = htole32(node_bytes);
    raw.flags = htole64(BTRFS_SUPER_FLAG_METADUMP);  // The image is shorter than its device.
    raw.device = device_item();
    const std::string chunks =
        raw_bytes(raw_key({BTRFS_FIRST_CHUNK_TREE_OBJECTID, BTRFS_CHUNK_ITEM_KEY, chunk_start})) +
        chunk_item();
    raw.system_chunks_bytes = htole32(static_cast<uint32_t>(chunks.size()));
    std::ranges::copy(chunks, raw.system_chunks);
    std::string block = raw_bytes(raw);
    block.resize(superblock_bytes);
    seal(block);
    write(superblock_offsets[0], block);
}

void Forge::commit() {
    ++generation_;
    Items root_items;
    for (auto& [id, subvolume] : subvolumes) {
        static uint32_t clock = 0;
        const Subtree before =
            std::exchange(roots_[id], write_tree(subvolume.serial << 32, subvolume.items));
        if (std::exchange(subvolume.touched, false) || before != roots_[id]) {
            subvolume.changed_nanoseconds = ++clock;
            subvolume.changed_generation = generation_;
        }
        root_items[{id, BTRFS_ROOT_ITEM_KEY, 0}] = root_item(roots_[id], subvolume);
        const std::string name = "s" + std::to_string(id);
        const btrfs_root_ref reference{.dirid = htole64(top_directory),
                                       .name_len = htole16(static_cast<uint16_t>(name.size()))};
        if (id != BTRFS_FS_TREE_OBJECTID) {
            root_items[{id, BTRFS_ROOT_BACKREF_KEY, BTRFS_FS_TREE_OBJECTID}] =
                raw_bytes(reference) + name;
        }
    }
    root_items[{BTRFS_EXTENT_TREE_OBJECTID, BTRFS_ROOT_ITEM_KEY, 0}] =
        root_item(write_tree(BTRFS_EXTENT_TREE_OBJECTID, extent_tree), {});
    const Items chunk_items{
        {{BTRFS_DEV_ITEMS_OBJECTID, BTRFS_DEV_ITEM_KEY, 1}, raw_bytes(device_item())},
        {{BTRFS_FIRST_CHUNK_TREE_OBJECTID, BTRFS_CHUNK_ITEM_KEY, chunk_start}, chunk_item()}};
    // The root tree's root is of the superblock's generation, whether it has changed or not.
    const Subtree root_tree = write_tree(~generation_, root_items);
    write_superblock(root_tree, write_tree(BTRFS_CHUNK_TREE_OBJECTID, chunk_items));

    live_ = std::exchange(next_, {});
    std::set<uint64_t> kept;
    for (const auto& block : live_) {
        kept.insert(block.second.address);
    }
    for (const uint64_t address : std::exchange(used_, {kept.begin(), kept.end()})) {
        if (!kept.contains(address)) {
            write(address, std::string(node_bytes, '\0'));
            free_.push_back(address);
        }
    }
}

void Forge::tamper(uint64_t address, const std::function<void(std::string&)>& edit) const {
    std::string block(node_bytes, '\0');
    if (read_at(open_path(path, O_RDONLY), address, block.data(), block.size()) != 0) {
        fail_system("read", path);
    }
    edit(block);
    seal(block);
    write(address, block);
}

}  // namespace backlog::btrfs::testing
