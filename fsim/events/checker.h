// Follows an event log's lines and snapshots without touching the index, so that an event which
// names one wrongly is refused before anything is applied.
#pragma once

#include <backlog/backlog.h>

#include <cstdint>
#include <set>
#include <utility>

#include "fsim/events/event.h"

namespace fsim {

class EventChecker {
public:
    // Starts where `index` stands, or where a new one would if it is null.
    explicit EventChecker(backlog_index* index);

    // Throws backlog::Error if the event cannot come next; the caller adds the place.
    void check(const Event& event);

private:
    void require_head(uint64_t line) const;
    void require_snapshot(uint64_t line, uint64_t version) const;
    void snapshot(uint64_t line);
    void clone(uint64_t clone, uint64_t line, uint64_t version);

    std::set<std::pair<uint64_t, uint64_t>> holders_;  // (line, version)
    uint64_t last_checkpoint_ = 0;
};

}  // namespace fsim
