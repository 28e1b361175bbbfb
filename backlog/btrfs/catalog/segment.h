// One file of the catalog, and what its keys mean. It holds summaries by pointer, two sorted lists
// of number pairs, and up to two records.
#pragma once

#include "btrfs/catalog/table.h"
#include "btrfs/disk/format.h"

#include <optional>
#include <vector>

namespace backlog::btrfs {

// The first byte of a key.
enum class Space : char {
    summaries = 'b',
    chunks = 'c',     // A record: the chunk map.
    wholes = 'k',     // Pairs (address, generation): the catalog has this block and all below it.
    renames = 'r',    // Pairs (inode, step): the inode's names changed in that step.
    inventory = 'v',  // A record: the subvolumes.
};

using Pair = std::pair<uint64_t, uint64_t>;

// What the index's commit records of a segment. The bounds let most lookups pass it by.
struct SegmentInfo {
    uint64_t id = 0;
    TableSeal seal;
    uint64_t summaries = 0;
    Pointer low{UINT64_MAX, UINT64_MAX};  // Of its summaries, each field by itself.
    Pointer high;
    uint64_t whole_generation_low = UINT64_MAX;
    uint64_t whole_generation_high = 0;
    uint64_t renames = 0;

    [[nodiscard]] std::string file_name() const;
    [[nodiscard]] static bool is_file_name(const std::string& name);
};

// What it returns is valid until the next call.
class Segment {
public:
    // Walks the summaries in pointer order.
    class Walk {
    public:
        explicit Walk(const Segment& segment);
        [[nodiscard]] bool done() const { return !pointer_; }
        [[nodiscard]] Pointer pointer() const { return pointer_.value_or(Pointer{}); }
        [[nodiscard]] Bytes summary() const { return cursor_.value(); }
        void next() { settle(cursor_.next()); }

    private:
        void settle(bool valid);
        Table::Cursor cursor_;
        std::optional<Pointer> pointer_;
    };

    Segment(const std::string& directory, const SegmentInfo& info);

    [[nodiscard]] const SegmentInfo& info() const { return info_; }
    void check() const { table_.check(); }

    [[nodiscard]] std::optional<Bytes> summary(const Pointer& pointer);
    [[nodiscard]] std::optional<Bytes> record(Space space);
    [[nodiscard]] bool is_whole(const Pointer& pointer);
    [[nodiscard]] std::span<const Pair> renames(uint64_t inode);
    void append_pairs(Space space, std::vector<Pair>& out);

private:
    // All the pairs whose first numbers lie from `low` to `high`.
    struct Page {
        uint64_t low = 1;
        uint64_t high = 0;
        std::vector<Pair> pairs;
    };

    [[nodiscard]] std::span<const Pair> pairs_of(Space space, uint64_t first, Page& page);

    SegmentInfo info_;
    Table table_;
    Table::Cursor cursor_;
    Page wholes_;
    Page renames_;
};

// Takes its content in the order of Space.
class SegmentWriter {
public:
    explicit SegmentWriter(const std::string& directory);

    void put_summary(const Pointer& pointer, Bytes summary);
    void put_record(Space space, Bytes record);
    // Sorts the pairs, and drops repeats.
    void put_pairs(Space space, std::vector<Pair> pairs);
    SegmentInfo finish();

private:
    SegmentInfo info_;
    TableWriter table_;
};

}  // namespace backlog::btrfs
