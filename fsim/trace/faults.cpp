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
    if (strict_ && first_line_number() < line_number) {
        const FaultKind& kind = fault_kinds[&first() - counts_.data()];
        throw backlog::Error(BACKLOG_INVALID,
                             fmt::format("{}, line {}: {}; without --strict it is {}", name_,
                                         first_line_number(), kind.description, kind.treatment));
    }
}

const FaultCount& Faults::first() const {
    return *std::ranges::min_element(counts_, {}, &FaultCount::first_line_number);
}

}  // namespace fsim
