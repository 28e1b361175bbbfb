// The synthetic workload: files are created, overwritten, appended to, truncated and deleted at
// random, in the main line and its clones. The defaults are the paper's, where it gives them.
#pragma once

#include <cstdint>

#include "fsim/model/simulation.h"

namespace fsim {

struct WorkloadSettings {
    uint32_t checkpoints = 1000;
    uint32_t blocks_per_second = 4000;

    // How often each operation comes, relative to the others.
    uint32_t create_weight = 400;
    uint32_t overwrite_weight = 190;
    uint32_t append_weight = 40;
    uint32_t truncate_weight = 20;
    uint32_t delete_weight = 341;

    double small_file_share = 0.9;
    uint32_t small_file_blocks = 16;    // The largest small file.
    uint32_t large_file_blocks = 2048;  // The largest file that is created.
    uint32_t write_blocks = 64;         // The longest overwrite or append.

    // This share of the operations on existing files goes to the last `recent_files` created.
    double recent_share = 0.9;
    uint32_t recent_files = 2000;

    // The share of operations that goes to clones, when there are any.
    double clone_share = 0.1;
};

// Like a host of virtual machines: large images overwritten in place, about three references a
// block, and hundreds of snapshots of the main line and its clones.
void apply_heavy_sharing_preset(SimulationSettings& simulation, WorkloadSettings& workload);

// Returns with the last checkpoint committed, and no maintenance done after it.
void run_synthetic_workload(Simulation& simulation, const WorkloadSettings& settings);

}  // namespace fsim
