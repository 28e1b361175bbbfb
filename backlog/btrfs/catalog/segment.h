// One file of the catalog, and what its keys mean. It holds summaries, three sorted lists of number
// pairs, and up to two records.
//
// Summaries lie by their place in the tree, not by address. So the versions of one block are
// neighbours and compress together, and a walk of a tree reads the file in order.
#pragma once

#include "btrfs/catalog/pair_list.h"
#include "btrfs/catalog/summary.h"
#include "btrfs/catalog/table.h"

#include <functional>
#include <map>
#include <optional>

namespace backlog::btrfs {

// The first byte of a key.
enum class Space : char {
    summaries = 'a',
    summaries_by_address = 'b',  // In their stead, in format 1.
    chunks = 'c',                // A record: the chunk map.
    wholes = 'k',     // Pairs (address, generation): the catalog has this block and all below it.
    places = 'l',     // Pairs (address, place): where to look for a summary.
    renames = 'r',    // Pairs (inode, step): the inode's names changed in that step.
    inventory = 'v',  // A record: the subvolumes.
};

// Orders the summaries of a segment.
struct SummaryKey {
    uint64_t place = 0;
    uint64_t generation = 0;
    uint64_t address = 0;

    [[nodiscard]] Pointer pointer() const { return {address, generation}; }
    auto operator<=>(const SummaryKey&) const = default;
};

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
    uint8_t level_high = 0;
    bool by_address = false;  // It is of format 1.

    [[nodiscard]] std::string file_name() const;
    [[nodiscard]] static bool is_file_name(const std::string& name);
};

// What it returns is valid until the next call. A copy shares the file, and may serve another
// thread.
class Segment {
public:
    // Walks the summaries in order.
    class Walk {
    public:
        explicit Walk(const Segment& segment);
        [[nodiscard]] bool done() const { return done_; }
        [[nodiscard]] const SummaryKey& key() const { return key_; }
        [[nodiscard]] Bytes summary() const { return cursor_.value(); }
        void next() { settle(cursor_.next()); }

    private:
        void settle(bool valid);

        Table::Cursor cursor_;
        SummaryKey key_;
        bool done_ = false;
    };

    Segment(Directory& directory, const SegmentInfo& info);
    Segment(const Segment& other) : info_(other.info_), table_(other.table_) {}

    [[nodiscard]] const SegmentInfo& info() const { return info_; }
    void check() const { table_->check(); }

    [[nodiscard]] std::optional<Bytes> summary(const Pointer& pointer);
    // Quicker, and finds it only at that place.
    [[nodiscard]] std::optional<Bytes> summary(const SummaryKey& key);
    [[nodiscard]] std::optional<Bytes> record(Space space);
    [[nodiscard]] bool is_whole(const Pointer& pointer);
    [[nodiscard]] std::span<const Pair> renames(uint64_t inode);
    void for_each_pair(Space space, const std::function<void(const Pair&)>& visit);

private:
    // Has all the pairs whose first numbers lie from `low` to its key in Pages.
    struct Page {
        uint64_t low = 0;
        std::vector<Pair> pairs;
    };
    using Pages = std::map<uint64_t, Page>;

    [[nodiscard]] bool may_have(const Pointer& pointer) const;
    [[nodiscard]] std::span<const Pair> pairs_of(Space space, uint64_t first, Pages& read);

    SegmentInfo info_;
    std::shared_ptr<const Table> table_;
    // Each keeps the block that it is in unpacked.
    Table::Cursor nodes_{*table_};
    Table::Cursor leaves_{*table_};
    Table::Cursor pages_{*table_};
    std::optional<SummaryKey> last_leaf_;  // Where `leaves_` stands, if that was found.
    Pages wholes_;
    Pages places_;
    Pages renames_;
};

class SegmentWriter {
public:
    // What a segment has beside summaries.
    struct Rest {
        std::optional<std::string> chunks;
        std::optional<std::string> inventory;
        PairList wholes;  // Leaves need not be among them.
        PairList renames;
    };

    using Item = std::pair<SummaryKey, SplitSummary>;

    // Writes a segment of only these summaries, whose keys ascend, on several threads.
    static SegmentInfo write(Directory& directory, std::span<const Item> items);

    explicit SegmentWriter(Directory& directory);

    // Keys must ascend.
    void put(const Item& item);
    // Syncs the file, but not its directory.
    SegmentInfo finish(Rest rest);

private:
    void note(const SummaryKey& key);
    void put_pairs(Space space, PairList& pairs);
    void put_rest(Rest rest);

    SegmentInfo info_;
    TableWriter table_;
    TableWriter::Part part_{table_};
    std::string joined_;
    PairList wholes_;
    PairList places_;
};

}  // namespace backlog::btrfs
