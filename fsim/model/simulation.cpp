#include "fsim/model/simulation.h"

#include <cassert>
#include <utility>

namespace fsim {

Simulation::Simulation(const SimulationSettings& settings, Observer observer)
    : settings_(settings),
      observer_(std::move(observer)),
      recorder_(settings.database),
      file_system_(settings.layout, settings.seed, recorder_),
      schedule_(settings.schedule, settings.seed) {}

void Simulation::advance_to(double seconds) {
    if (!checkpoint_due_by(seconds)) {
        seconds_ = seconds;
        return;
    }
    // The checkpoint is dated by its last operation, not by the end of the silence after it.
    checkpoint();
    seconds_ = opened_at_seconds_ = seconds;
    opened_at_writes_ = file_system_.blocks_written();
    if (settings_.maintain_every != 0 &&
        checkpoints_since_maintenance() >= settings_.maintain_every) {
        maintain();
    }
}

bool Simulation::checkpoint_due_by(double seconds) const {
    assert(seconds >= seconds_);
    return seconds - opened_at_seconds_ >= settings_.checkpoint_seconds ||
           file_system_.blocks_written() - opened_at_writes_ >= settings_.checkpoint_writes;
}

void Simulation::maintain() {
    if (checkpoints_since_maintenance() != 0) {
        recorder_.compact();
        maintained_at_ = checkpoints_;
        notify(Step::maintenance);
    }
}

void Simulation::checkpoint() {
    if (!file_system_.changed_since_checkpoint()) {
        return;
    }
    checkpoints_ = file_system_.close_checkpoint().number;
    schedule_.after_checkpoint(file_system_, checkpoints_);
    recorder_.commit();
    notify(Step::checkpoint);
}

void Simulation::notify(Step step) const {
    if (observer_) {
        observer_(*this, step);
    }
}

}  // namespace fsim
