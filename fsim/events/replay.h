// Applies an event log to a database.
//
// The whole log is read and checked before any of it is applied, so a malformed event, or one that
// names a line or snapshot wrongly, changes nothing. What only the index can refuse is found while
// applying: the database then stands at the `cp` before it, and the message says so.
#pragma once

#include <cstdint>
#include <string>

#include "support/line_reader.h"

namespace fsim {

struct ReplaySettings {
    std::string database;
    // Skips the query that confirms each checkpoint's removals.
    bool trust_removals = false;
};

struct ReplayResult {
    uint64_t events = 0;
    uint64_t checkpoints = 0;
    uint64_t last_checkpoint = 0;
};

ReplayResult replay_events(backlog::support::LineReader& log, const ReplaySettings& settings);

}  // namespace fsim
