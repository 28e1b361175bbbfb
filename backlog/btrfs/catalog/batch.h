// Summaries in memory, on their way to a segment. Threads may read it at the same time.
#pragma once

#include "base/arena.h"
#include "btrfs/catalog/segment.h"

#include <tsl/robin_map.h>

namespace backlog::btrfs {

class SummaryBatch {
public:
    [[nodiscard]] size_t bytes() const { return bytes_; }

    void add(const SummaryKey& key, Bytes summary);
    // Keeps the memory, which the kernel would otherwise have to zero again.
    void clear();

    [[nodiscard]] const SplitSummary* find(const Pointer& pointer) const;
    [[nodiscard]] std::vector<SegmentWriter::Item> sorted() const;

private:
    struct HashPlace {
        size_t operator()(uint64_t place) const { return HashPointer()({place, place >> 29U}); }
    };

    Arena memory_;
    std::vector<SegmentWriter::Item> items_;
    tsl::robin_map<Pointer, uint32_t, HashPointer> numbers_;  // In `items_`.
    tsl::robin_map<uint64_t, Bytes, HashPlace> last_backs_;   // By place.
    size_t bytes_ = 0;
};

}  // namespace backlog::btrfs
