// A file system in time: closes checkpoints when they fall due, and runs the snapshot schedule and
// the index's maintenance after them. Workloads and traces drive it.
//
// Every checkpoint is committed. Time that passes with nothing changed closes none.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "fsim/model/file_system.h"
#include "fsim/model/recorder.h"
#include "fsim/model/schedule.h"

namespace fsim {

struct SimulationSettings {
    std::string database;
    uint64_t seed = 1;
    uint32_t checkpoint_writes = 32000;
    uint32_t checkpoint_seconds = 10;
    uint32_t maintain_every = 100;  // Checkpoints. 0 means never.
    LayoutSettings layout;
    ScheduleSettings schedule;
};

enum class Step : uint8_t { checkpoint, maintenance };

class Simulation {
public:
    // Hears of each step just after it, when everything is committed.
    using Observer = std::function<void(const Simulation&, Step)>;

    explicit Simulation(const SimulationSettings& settings, Observer observer = {});

    // Call it between operations: it closes the open checkpoint if that has had its writes or its
    // time, and may drop clones. `seconds` counts from the start, and never goes back.
    void advance_to(double seconds);

    [[nodiscard]] bool checkpoint_due_by(double seconds) const;

    // Closes the open checkpoint now, if anything has changed, with no maintenance after it.
    void checkpoint();

    // Does nothing if there has been no checkpoint since the last time.
    void maintain();

    [[nodiscard]] double seconds() const { return seconds_; }
    [[nodiscard]] uint64_t checkpoints() const { return checkpoints_; }
    [[nodiscard]] uint64_t checkpoints_since_maintenance() const {
        return checkpoints_ - maintained_at_;
    }
    [[nodiscard]] const SimulationSettings& settings() const { return settings_; }
    [[nodiscard]] const Schedule& schedule() const { return schedule_; }
    [[nodiscard]] const FileSystem& file_system() const { return file_system_; }
    [[nodiscard]] const Recorder& recorder() const { return recorder_; }
    FileSystem& file_system() { return file_system_; }
    Recorder& recorder() { return recorder_; }

private:
    void notify(Step step) const;

    SimulationSettings settings_;
    Observer observer_;
    Recorder recorder_;
    FileSystem file_system_;
    Schedule schedule_;
    double seconds_ = 0;
    double opened_at_seconds_ = 0;
    uint64_t opened_at_writes_ = 0;
    uint64_t checkpoints_ = 0;
    uint64_t maintained_at_ = 0;
};

}  // namespace fsim
