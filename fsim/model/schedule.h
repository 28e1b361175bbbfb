// Takes and drops snapshots and clones as checkpoints pass.
//
// A line keeps its newest hourly and nightly snapshots; where both fall due, the nightly one is
// taken. A clone starts from any kept snapshot, and goes with all of its own snapshots.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "fsim/model/file_system.h"
#include "fsim/model/random.h"

namespace fsim {

struct ScheduleSettings {
    uint32_t hour_checkpoints = 10;
    uint32_t night_checkpoints = 100;
    uint32_t hourly_snapshots = 4;
    uint32_t nightly_snapshots = 4;
    uint32_t clones_per_100_checkpoints = 7;
    uint32_t clones_kept = 4;
    // Whether clones get snapshots too, and so can be cloned in turn.
    bool snapshot_clones = false;
};

class Schedule {
public:
    Schedule(const ScheduleSettings& settings, uint64_t seed);

    void after_checkpoint(FileSystem& file_system, uint64_t checkpoint);

    [[nodiscard]] size_t clone_count() const { return lines_.size() - 1; }
    [[nodiscard]] backlog_line clone(size_t index) const { return lines_[index + 1].line; }
    [[nodiscard]] uint64_t clones_created() const { return clones_created_; }

private:
    struct Line {
        backlog_line line;
        std::deque<Holder> hourly;
        std::deque<Holder> nightly;
    };

    void take_snapshot(FileSystem& file_system, Line& line, uint64_t checkpoint) const;
    void create_clone(FileSystem& file_system);
    void drop_clone(FileSystem& file_system);

    ScheduleSettings settings_;
    Random random_;
    std::vector<Line> lines_;  // The main line is first.
    uint64_t clones_created_ = 0;
};

}  // namespace fsim
