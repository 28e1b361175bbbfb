// A run's nodes, kept in the cache in a form that is quick to search and a fifth of the size of the
// pages that hold them. That is about 2% of the run, so a lookup in an index that is far larger
// than the cache still reads only the page of its group.
//
// Addresses are rounded to 30 bits, so a search may list a group that does not overlap the range.
// It never misses one that does.
#pragma once

#include <array>

#include "index/store/page_cache.h"
#include "index/store/types.h"

namespace backlog {

class RunReader;

// The groups that a lookup must read.
struct GroupList {
    struct Group {
        RunReader* reader;
        uint32_t position;
    };

    // Returns false if it is full.
    bool add(Group group) {
        if (count == groups.size()) {
            return false;
        }
        groups[count++] = group;
        return true;
    }
    [[nodiscard]] std::span<const Group> view() const { return {groups.data(), count}; }

    size_t count = 0;
    std::array<Group, 32> groups;
};

// A position in a run of more pages would not fit a GroupList.
inline constexpr uint64_t listed_pages_max = (uint64_t{1} << 32) / BL_PAGE_BYTES;

class Outline {
public:
    Outline(RunReader& reader, PageCache& cache) : reader_(reader), cache_(cache) {}
    Outline(const Outline&) = delete;
    Outline& operator=(const Outline&) = delete;
    ~Outline();

    // Adds the groups that may overlap the range, of each table that has a bit in `tables`. Returns
    // false if they are more than a few, which a cursor reads better.
    bool find(uint32_t tables, Addresses range, GroupList& groups);

private:
    struct Node;

    // Nodes are numbered from the left within their level, and the levels one after another.
    struct Level {
        uint32_t first = 0;
        uint32_t count = 0;
        // The node that a search last reached, and the addresses for which it is the only one.
        uint32_t last_rank = 0;
        uint32_t last_position = 0;
        Addresses last_share{1, 0};
    };

    void number_nodes();
    bool find_below(int table, size_t depth, uint32_t rank, uint32_t position, Addresses range,
                    GroupList& groups);
    const Node& node(uint32_t number, uint32_t position, bool is_lowest);
    const Node& load(uint32_t number, uint32_t position);

    RunReader& reader_;
    PageCache& cache_;
    // Several nodes share each.
    std::vector<PageCache::Slot> slots_;
    uint32_t filled_tables_ = 0;
    // From the root down.
    std::array<std::array<Level, BL_HEIGHT_MAX>, BL_TABLES> levels_;
};

}  // namespace backlog
