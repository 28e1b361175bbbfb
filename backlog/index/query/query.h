// Answers queries. A narrow range is a lookup, which reads a few groups and needs no merge, and any
// other is a scan. Lookups wait for memory, so the groups of the next few are fetched meanwhile.
#pragma once

#include "index/query/scan.h"

namespace backlog {

class QueryEngine {
public:
    explicit QueryEngine(Store& store) : store_(store) {}

    // Throws STOPPED if the visitor asks to stop.
    void query(std::span<const backlog_range> ranges, uint32_t flags,
               backlog_answer_visitor visitor, void* context);

    uint32_t find_holder(LineId line, Checkpoint version);

private:
    struct Plan {
        Addresses range;
        uint32_t index = 0;
        bool is_lookup = false;
        GroupList groups;
    };

    // Each stage is a loop over this many ranges, so that its waits for memory overlap.
    static constexpr size_t stage_ranges = 8;
    static constexpr size_t fetched_ahead = 3;

    void order_ranges(std::span<const backlog_range> ranges);
    void prepare(std::span<const backlog_range> ranges, size_t first_rank);
    void look_up(const Plan& plan);

    Store& store_;
    Answers answers_;
    Scan scan_{store_, answers_};
    std::array<Plan, 2 * stage_ranges> plans_;
    // Orders as bl_sort() makes them, each with its scratch.
    std::vector<uint64_t> range_order_;
    std::vector<uint64_t> record_order_;
    std::vector<uint64_t> identity_;
    std::vector<bl_record> records_;
};

}  // namespace backlog
