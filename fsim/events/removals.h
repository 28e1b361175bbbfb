// Finds a removal of a reference that its line does not hold.
//
// The index takes updates on trust, and such a removal would silently cancel a later add.
#pragma once

#include <backlog/backlog.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "fsim/events/event.h"

namespace fsim {

// The index tells only whether a reference is held, not how often. So this takes out of `updates`
// the last removal of each reference that they remove more often than they add, and returns those
// in address order. Once the rest are applied, each must still have something to remove.
std::vector<Event> take_last_removals(std::vector<Event>& updates);

// Returns the line number of the first of those removals that has nothing to remove.
std::optional<uint64_t> find_false_removal(backlog_index* index, const std::vector<Event>& last);

}  // namespace fsim
