// The jobs that back references exist for: defragmenting files, and emptying the end of the volume.
// Each asks the library for a plan, carries it out, and ends with everything committed.
#pragma once

#include <backlog/plan.h>

#include <cstdint>

#include "fsim/jobs/mover.h"
#include "fsim/model/file_system.h"
#include "fsim/model/recorder.h"

namespace fsim {

struct DefragmentSettings {
    uint32_t files = 0;  // Picked from the main line at random, with odds by size.
    backlog_policy policy = BACKLOG_KEEP_SHARING;
    uint64_t budget_bytes = 1 << 30;
};

struct DefragmentResult {
    uint64_t files = 0;
    uint64_t fragments_before = 0;  // Of those files, counted in their trees.
    uint64_t fragments_after = 0;
    uint64_t blocks_copied = 0;
    JobCost cost;
};

DefragmentResult defragment(FileSystem& file_system, Recorder& recorder,
                            const DefragmentSettings& settings, uint64_t seed);

struct EvacuateResult {
    uint64_t volume_bytes_before = 0;
    uint64_t volume_bytes_after = 0;  // The same, if what lies there finds no room.
    uint64_t blocks_without_room = 0;
    JobCost cost;
};

// Moves everything out of the last `share` of the volume, and cuts that part off. The volume is
// first cut at its last block in use, so that the job is never one with nothing to do.
EvacuateResult evacuate(FileSystem& file_system, Recorder& recorder, double share);

}  // namespace fsim
