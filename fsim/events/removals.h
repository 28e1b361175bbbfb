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

// `updates` are adds and removes that `index` has not seen. Their order does not matter, and is
// changed. Returns the line number of the first removal that has nothing to remove.
std::optional<uint64_t> find_false_removal(backlog_index* index, std::vector<Event>& updates);

}  // namespace fsim
