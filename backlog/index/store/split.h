// Cuts a range of addresses into pieces of equal work, for threads.
#pragma once

#include "index/store/run_reader.h"

namespace backlog {

// Returns at most `pieces_max` pieces, in order, in each of which about `records_min` or more of
// the runs' records start. Reads only index nodes.
std::vector<Addresses> split_evenly(std::span<const std::unique_ptr<RunReader>> runs,
                                    Addresses range, uint64_t pieces_max, uint64_t records_min);

}  // namespace backlog
