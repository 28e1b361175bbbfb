#include "commands/rows/costs.h"

#include <fmt/core.h>

#include <cstdlib>

#include "support/numbers.h"

namespace backlog::commands {
namespace {

std::string size_of_change(int64_t bytes) {
    return support::human_size(static_cast<uint64_t>(std::abs(bytes)));
}

std::string past_change(int64_t bytes) {
    return bytes == 0
               ? "stayed the same"
               : fmt::format("{} by {}", bytes > 0 ? "grew" : "shrank", size_of_change(bytes));
}

}  // namespace

const char* state_name(backlog_btrfs_defrag_state state) {
    switch (state) {
    case BACKLOG_BTRFS_DEFRAG_PLANNED:
        return "planned";
    case BACKLOG_BTRFS_DEFRAG_DONE:
        return "done";
    case BACKLOG_BTRFS_DEFRAG_LEFT:
    case BACKLOG_BTRFS_DEFRAG_GONE:
        return "left";
    case BACKLOG_BTRFS_DEFRAG_SKIPPED:
        break;
    }
    return "skipped";
}

std::string describe_state(backlog_btrfs_defrag_state state, const char* reason) {
    if (reason == nullptr) {
        return state_name(state);
    }
    const bool worked_on =
        state == BACKLOG_BTRFS_DEFRAG_PLANNED || state == BACKLOG_BTRFS_DEFRAG_DONE;
    return fmt::format("{}{}: {}", state_name(state), worked_on ? " in part" : "", reason);
}

std::string describe_estimate(int64_t growth_bytes) {
    // A few tree blocks come or go with any commit.
    constexpr int64_t noise_bytes = 64 << 10;
    return std::abs(growth_bytes) < noise_bytes
               ? "stays about the same"
               : fmt::format("{} by about {}", growth_bytes > 0 ? "grows" : "shrinks",
                             size_of_change(growth_bytes));
}

std::string describe_cost(uint64_t written_bytes, uint64_t freed_bytes, int64_t metadata_bytes) {
    return fmt::format("Wrote {}. Data {}, and metadata {}.", support::human_size(written_bytes),
                       past_change(static_cast<int64_t>(written_bytes - freed_bytes)),
                       past_change(metadata_bytes));
}

}  // namespace backlog::commands
