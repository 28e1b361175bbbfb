// Words for what becomes of files that are rewritten, and what that costs and gains.
#pragma once

#include <backlog/btrfs_defrag.h>

#include <cstdint>
#include <string>

namespace backlog::commands {

const char* state_name(backlog_btrfs_defrag_state state);

// For a table. `reason` may be null.
std::string describe_state(backlog_btrfs_defrag_state state, const char* reason);

// "grows by about 1.50 MiB", and so on.
std::string describe_estimate(int64_t growth_bytes);

// Sentences about work that has been done and measured.
std::string describe_cost(uint64_t written_bytes, uint64_t freed_bytes, int64_t metadata_bytes);

}  // namespace backlog::commands
