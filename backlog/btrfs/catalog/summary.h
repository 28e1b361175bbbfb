// What the catalog keeps of one tree block: a node's children, or a leaf's file extents, names and
// directory entries, each in key order. docs/design/btrfs.md gives the bytes.
#pragma once

#include "btrfs/disk/tree_block.h"

namespace backlog::btrfs {

struct Child {
    Key key;  // The first key below it.
    Pointer pointer;
};

// A file extent item that has space of its own: no hole, and not inline.
struct FileExtent {
    uint64_t inode = 0;
    uint64_t offset = 0;
    uint64_t start = 0;
    uint64_t length = 0;
    uint64_t skip = 0;
    uint64_t used = 0;
    uint32_t flags = 0;  // BACKLOG_COMPRESSED, BACKLOG_PREALLOCATED.

    auto operator<=>(const FileExtent&) const = default;
};

// One hard link. `text` borrows from its summary.
struct Name {
    uint64_t inode = 0;
    uint64_t parent = 0;
    Bytes text;

    bool operator==(const Name&) const = default;
};

// An entry of a directory, other than a subvolume. Its text is among the inode's names.
struct Entry {
    uint64_t directory = 0;
    uint64_t inode = 0;
    bool is_directory = false;
};

// Packs tree blocks. Each thread needs its own.
class Summariser {
public:
    // Valid until the next call. Throws a DiskError if an item is impossible.
    [[nodiscard]] Bytes summarise(const TreeBlock& block);

private:
    // No item packs to more than three times its size.
    static constexpr size_t section_bytes = 3 * size_t{node_bytes_max};
    std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(3 * section_bytes);
};

// Cheap to copy. What it lends is valid while any copy lives.
class Summary {
public:
    // The first copies the bytes. The second keeps their owner alive.
    explicit Summary(Bytes packed);
    Summary(Bytes packed, std::shared_ptr<const void> owner);

    // Starts to bring the bytes into the processor's cache.
    void prefetch() const;

    [[nodiscard]] uint8_t level() const { return ByteReader(packed_).byte(); }
    [[nodiscard]] uint64_t fingerprint() const;

    // For a node.
    [[nodiscard]] std::vector<Child> children(uint64_t generation) const;

    // For a leaf. Each appends.
    void extents(std::vector<FileExtent>& out) const;
    void names(std::vector<Name>& out) const;
    void entries(std::vector<Entry>& out) const;
    // The same, for one inode.
    void extents(uint64_t inode, std::vector<FileExtent>& out) const;
    void names(uint64_t inode, std::vector<Name>& out) const;

    // Appends the extents that only this leaf has, and those that only the other has.
    void differing_extents(const Summary& other, std::vector<FileExtent>& own,
                           std::vector<FileExtent>& others) const;
    // Equal bytes mean equal names, which spares unpacking them.
    [[nodiscard]] Bytes packed_names() const { return section(1); }

private:
    [[nodiscard]] Bytes body() const;
    [[nodiscard]] Bytes section(int number) const;

    Bytes packed_;
    std::shared_ptr<const void> owner_;
};

}  // namespace backlog::btrfs
