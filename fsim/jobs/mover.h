// Moves extents under every head, snapshot and clone, with no walk of their trees: the index names
// each pointer to a moving extent, and that one pointer is looked up and changed.
//
// One mover serves one job. It starts with the library's cache empty, so that the pages that the
// job reads are all that it needs.
#pragma once

#include <backlog/plan.h>

#include <cstdint>
#include <span>
#include <vector>

#include "fsim/model/file_system.h"
#include "fsim/model/recorder.h"

namespace fsim {

struct JobCost {
    uint64_t blocks_moved = 0;
    uint64_t pointers_changed = 0;  // One in a leaf that many versions share counts once.
    uint64_t index_pages = 0;       // The index's size when the job began.
    Cost index;
};

class Mover {
public:
    // Everything must be committed.
    Mover(FileSystem& file_system, Recorder& recorder, JobCost& cost);

    // Runs work(backlog_index*) at the job's cost.
    template <typename Work>
    void with_index(Work&& work) {
        recorder_.charge(cost_.index, work);
    }

    // By the index's ids.
    [[nodiscard]] const std::vector<Holder>& holders() const { return holders_; }
    [[nodiscard]] std::vector<backlog_range> free_space() const;

    // Points each holder's copy of one reference at the extent's new start.
    void repoint(const backlog_moved_reference& reference);

    // Call it once, after repoint() for every reference into the sources. The allocator's own
    // counts then prove that the index left none out.
    void move(std::span<const backlog_move> moves);

    // Also lets the blocks that were left be used again.
    void commit();

private:
    FileSystem& file_system_;
    Recorder& recorder_;
    JobCost& cost_;
    std::vector<Holder> holders_;
};

}  // namespace fsim
