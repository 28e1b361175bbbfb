// Inline C++20 conveniences over plan.h, and as unstable as it is.
#pragma once

#include <backlog/plan.h>
#include <backlog/backlog.hpp>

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
// planned<backlog_files>(backlog_measure_files, index, &scope).
template <typename Result, typename Free = FreePlan, typename Function, typename... Arguments>
std::unique_ptr<Result, Free> planned(Function function, Arguments... arguments) {
    Result* result = nullptr;
    check(function(arguments..., &result));
    return std::unique_ptr<Result, Free>(result);
}

inline std::span<const backlog_holder_span> spans(const backlog_holders& holders) {
    return {holders.spans, holders.span_count};
}

}  // namespace backlog
