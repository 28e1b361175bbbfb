// Inline C++20 conveniences over plan.h.
#pragma once

#include <backlog/plan.h>
#include <backlog/backlog.hpp>

#include <vector>

namespace backlog {

struct FreePlan {
    void operator()(backlog_space* space) const { backlog_space_free(space); }
    void operator()(backlog_files* files) const { backlog_files_free(files); }
    void operator()(backlog_sharing* sharing) const { backlog_sharing_free(sharing); }
    void operator()(backlog_defrag_plan* plan) const { backlog_defrag_plan_free(plan); }
    void operator()(backlog_evacuation* plan) const { backlog_evacuation_free(plan); }
};

template <typename Result>
using Planned = std::unique_ptr<Result, FreePlan>;

// Calls a planning function with all but its last argument, and owns what it returns there:
// planned<backlog_files>(backlog_measure_pinned, index, &scope, limit).
template <typename Result, typename Free = FreePlan, typename Function, typename... Arguments>
std::unique_ptr<Result, Free> planned(Function function, Arguments... arguments) {
    Result* result = nullptr;
    check(function(arguments..., &result));
    return std::unique_ptr<Result, Free>(result);
}

inline std::span<const backlog_holder_span> spans(const backlog_holders& holders) {
    return {holders.spans, holders.span_count};
}

// Each holder's copy by itself.
inline std::vector<backlog_file> files_of(std::span<const backlog_copies> all) {
    std::vector<backlog_file> files;
    for (const backlog_copies& copies : all) {
        for (const backlog_holder_span span : spans(copies.holders)) {
            for (uint32_t holder = span.first; holder < span.end; ++holder) {
                files.push_back({copies.inode, holder, 0});
            }
        }
    }
    return files;
}

// The holders of backlog_choose()'s choice, in the offers' order, less those that free nothing.
inline std::vector<uint32_t> choose(const backlog_space& space,
                                    std::span<const backlog_offer> offers, uint64_t need,
                                    backlog_order order) {
    std::vector<uint8_t> chosen(offers.size());
    check(backlog_choose(&space, offers.data(), offers.size(), need, order, chosen.data()));
    check(backlog_unchoose_idle(&space, offers.data(), offers.size(), chosen.data()));
    std::vector<uint32_t> holders;
    for (size_t at = 0; at < offers.size(); ++at) {
        holders.insert(holders.end(), offers[at].holders,
                       offers[at].holders + (chosen[at] != 0 ? offers[at].holder_count : 0));
    }
    return holders;
}

inline backlog_amount freed_by(const backlog_space& space, std::span<const uint32_t> holders) {
    backlog_amount freed{};
    check(backlog_reclaim(&space, holders.data(), holders.size(), &freed));
    return freed;
}

}  // namespace backlog
