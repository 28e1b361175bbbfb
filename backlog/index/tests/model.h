// What an index should answer, by brute force: every holder has a full copy of its references, with
// no intervals and no inheritance.
#pragma once

#include <backlog/backlog.hpp>

#include <array>
#include <map>
#include <set>
#include <vector>

namespace backlog::test {

struct Reference {
    uint64_t start = 0;
    uint64_t length = 1;
    uint64_t inode = 0;
    uint64_t offset = 0;
    uint64_t skip = 0;
    uint64_t used = 0;
    uint32_t flags = 0;

    auto operator<=>(const Reference&) const = default;

    [[nodiscard]] backlog_reference in_line(uint64_t line) const {
        return {start, length, inode, offset, skip, used, {line}, flags};
    }
};

// A line and a version.
using Holder = std::pair<uint64_t, uint64_t>;

// A reference with its window spelt out, the part of it that was asked for, and one holder.
struct Row {
    Reference reference;
    uint64_t part_offset;
    uint64_t part_length;
    Holder holder;

    auto operator<=>(const Row&) const = default;
};

struct Model {
    // A count may be negative: the index cannot refuse the removal of what was never added.
    using Counts = std::map<Reference, int>;

    std::map<Holder, Counts> holders{{{0, BACKLOG_HEAD}, {}}};
    // Each head as of the last closed checkpoint, which is what a snapshot keeps.
    std::map<uint64_t, Counts> closed{{0, {}}};
    uint64_t last_checkpoint = 0;
    bool checkpoint_has_updates = false;

    void update(uint64_t line, const Reference& reference, int change);
    void close_checkpoint();
    void start_line(uint64_t line, const Counts& inherited);
    void move(uint64_t start, uint64_t length, uint64_t target);

    // Sorted.
    [[nodiscard]] std::vector<Row> rows(backlog_range range, uint32_t flags) const;
};

// The index's rows for each range, sorted. Also checks what the API promises of order and of sets.
std::vector<std::vector<Row>> query_rows(backlog_index* index,
                                         std::span<const backlog_range> ranges, uint32_t flags);

// Throws std::logic_error if the index's holders, or its rows for the ranges, are not the model's.
void require_equal(backlog_index* index, const Model& model,
                   std::span<const backlog_range> ranges = {&every_address, 1},
                   uint32_t flags = BACKLOG_QUERY_WHOLE_EXTENT);

void require(bool holds, const std::string& otherwise);

}  // namespace backlog::test
