// Writes small btrfs images from plain maps of items, so that tests need neither root nor luck.
//
// Blocks are cut where a hash of the key says, into deep trees of tiny blocks. A block that is the
// same as one of the last commit is shared with it, which is all that copy-on-write amounts to.
#pragma once

#include "btrfs/disk/format.h"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace backlog::btrfs::testing {

using Items = std::map<Key, std::string>;

template <typename Raw>
std::string raw_bytes(const Raw& raw) {
    return {reinterpret_cast<const char*>(&raw), sizeof raw};
}

struct ForgedSubvolume {
    Items items;
    uint64_t serial = 0;  // Stands for its UUID.
    uint64_t origin_serial = 0;
    uint64_t created_generation = 0;
    bool read_only = false;
    uint32_t changed_nanoseconds = 0;  // No two changes are at the same time, even in two forges.
    uint64_t changed_generation = 0;
    bool touched = false;  // The next commit gives it a new change time, whatever its tree does.

    void link(uint64_t inode, uint64_t parent, const std::string& name);
    void unlink(uint64_t inode);
    void put_extent(uint64_t inode, uint64_t offset, uint64_t start, uint64_t length,
                    uint64_t skip = 0, uint64_t used = 0, uint32_t flags = 0);
};

class Forge {
public:
    static constexpr uint32_t node_bytes = 4096;
    // One chunk, at the same address logically and physically. Data lies beyond the image's end.
    static constexpr uint64_t chunk_start = 1 << 17;
    static constexpr uint64_t data_start = uint64_t{1} << 30;

    explicit Forge(std::string path);

    // Adds a subvolume named "s<id>" to the top level: empty, or a snapshot of `origin`.
    ForgedSubvolume& create(uint64_t id, uint64_t origin = 0, bool read_only = false);

    // Writes the changed blocks and the superblock, and wipes the blocks that are free now.
    void commit();
    // Has the next commit write every block anew, as a balance does.
    void relocate() { live_.clear(); }

    [[nodiscard]] Subtree root(uint64_t id) const { return roots_.at(id); }
    [[nodiscard]] size_t blocks_written() const { return blocks_written_; }

    // Edits the block or superblock at `address` in place, and mends its checksum.
    void tamper(uint64_t address, const std::function<void(std::string&)>& edit) const;

    std::string path;
    std::map<uint64_t, ForgedSubvolume> subvolumes;
    Items extent_tree;  // Empty unless a test fills it.

private:
    Subtree write_tree(uint64_t id, const Items& items);
    Pointer write_block(uint8_t level, const Items& items, uint64_t salt);
    void write_superblock(const Subtree& root_tree, const Subtree& chunk_tree) const;
    void write(uint64_t address, Bytes bytes) const;

    uint64_t generation_ = 0;
    uint64_t serials_ = 0;
    uint64_t next_address_ = chunk_start;
    size_t blocks_written_ = 0;
    std::vector<uint64_t> free_;
    std::vector<uint64_t> used_;
    std::map<std::string, Pointer> live_;  // The last commit's blocks, by content.
    std::map<std::string, Pointer> next_;
    std::map<uint64_t, Subtree> roots_;
};

// Mends the CRC32C of a block or superblock.
void seal(std::string& block);

}  // namespace backlog::btrfs::testing
