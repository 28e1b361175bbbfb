// How long work reports to its caller.
#pragma once

#include <cstdint>
#include <functional>

namespace backlog {

// Hears (done, total), and returns false to stop.
using Progress = std::function<bool(uint64_t, uint64_t)>;

}  // namespace backlog
