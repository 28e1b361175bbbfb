#include "fsim/trace/faults.h"

#include <fmt/core.h>
#include <backlog/backlog.hpp>

#include <algorithm>

namespace fsim {

void Faults::note(Fault fault, uint64_t line_number) {
    FaultCount& seen = counts_[static_cast<size_t>(fault)];
    ++seen.count;
    seen.first_line_number = std::min(seen.first_line_number, line_number);
}

void Faults::settle_before(uint64_t line_number) const {
    if (!strict_) {
        return;
    }
    const auto* const first = std::ranges::min_element(counts_, {}, &FaultCount::first_line_number);
    if (first->first_line_number < line_number) {
        const FaultKind& kind = fault_kinds[first - counts_.begin()];
        throw backlog::Error(
            BACKLOG_INVALID,
            fmt::format("{}, line {}: {}; without --strict it is {}", name_,
                        first->first_line_number, kind.description, kind.treatment));
    }
}

}  // namespace fsim
