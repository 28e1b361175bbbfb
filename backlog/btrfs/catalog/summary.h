// What the catalog keeps of one tree block: a node's children, or a leaf's file extents, names,
// inodes and directory entries, each in key order. docs/format/catalog.md gives the bytes.
#pragma once

#include "btrfs/disk/tree_block.h"

namespace backlog::btrfs {

// What errors call a value that has passed its checksum, and cannot be decoded.
inline constexpr const char* the_catalog = "the catalog";

// Numbers blocks roughly by level and first key, so that the versions of one block get one number.
[[nodiscard]] uint64_t place_of(uint8_t level, const Key& first);
[[nodiscard]] uint64_t place_of(const TreeBlock& block);
[[nodiscard]] uint8_t level_at(uint64_t place);
// Whether leaves at these places may well be neighbours.
[[nodiscard]] bool are_near(uint64_t place, uint64_t later);

// The first key of a subvolume's tree, and so of its root.
inline constexpr Key top_key{top_directory, BTRFS_INODE_ITEM_KEY, 0};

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
    // If it is compressed: btrfs's number for the algorithm, and the extent's length unpacked.
    // Both are 0 if they are not known.
    uint8_t compression = 0;
    uint64_t uncompressed = 0;

    auto operator<=>(const FileExtent&) const = default;
};

// Data that lies in the leaf itself: all of a small file, or the target of a symbolic link.
struct InlineExtent {
    uint64_t inode = 0;
    uint64_t generation = 0;  // When it was written.
    uint64_t length = 0;
    uint64_t uncompressed = 0;
    uint8_t compression = 0;
};

struct Inode {
    enum class Kind : uint8_t { regular, directory, other };

    uint64_t number = 0;
    uint64_t generation = 0;  // When it was created. It tells the uses of one number apart.
    uint64_t size = 0;        // Only of a regular file.
    uint32_t links = 0;
    Kind kind = Kind::regular;
    uint64_t birth_nanoseconds = 0;  // Since 1970, and only of the top directory.
};

// One hard link. `text` borrows from its summary.
struct Name {
    uint64_t inode = 0;
    uint64_t parent = 0;
    Bytes text;

    bool operator==(const Name&) const = default;
};

// An entry of a directory, other than a subvolume. Its text is among the inode's names. An orphan
// item is an entry of BTRFS_ORPHAN_OBJECTID.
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
    std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(4 * section_bytes);
};

// A packed summary in two pieces. The back has a leaf's names and entries, which most of its
// versions share.
struct SplitSummary {
    Bytes front;
    Bytes back;

    static SplitSummary of(Bytes packed);
};

// Appends those of Summary::packed_names(), or of a copy of it.
void unpack_names(Bytes packed, std::vector<Name>& out);

// Cheap to copy. What it lends is valid while any copy lives.
class Summary {
public:
    // The first copies the bytes. The second keeps their owner alive.
    explicit Summary(Bytes packed);
    Summary(const SplitSummary& packed, std::shared_ptr<const void> owner);

    // Starts to bring the bytes into the processor's cache.
    void prefetch() const;

    [[nodiscard]] uint8_t level() const;
    [[nodiscard]] uint64_t fingerprint() const;

    // For a node.
    [[nodiscard]] std::vector<Child> children(uint64_t generation) const;

    // For a leaf. Each appends.
    void extents(std::vector<FileExtent>& out) const;
    void names(std::vector<Name>& out) const { unpack_names(packed_names(), out); }
    void entries(std::vector<Entry>& out) const;
    // A summary of format 1 has neither of these.
    void inodes(std::vector<Inode>& out, std::vector<InlineExtent>& inlined) const;
    // The same, for one inode.
    void extents(uint64_t inode, std::vector<FileExtent>& out) const;
    void names(uint64_t inode, std::vector<Name>& out) const;

    // Appends the extents that only this leaf has, and those that only the other has.
    void differing_extents(const Summary& other, std::vector<FileExtent>& own,
                           std::vector<FileExtent>& others) const;
    // Equal bytes mean equal items, which spares unpacking them.
    [[nodiscard]] Bytes packed_inodes() const { return section(Section::inodes); }
    [[nodiscard]] Bytes packed_names() const { return section(Section::names); }

private:
    enum class Section { extents, inodes, names, entries };

    [[nodiscard]] Bytes section(Section wanted) const;

    SplitSummary packed_;
    std::shared_ptr<const void> owner_;
};

}  // namespace backlog::btrfs
