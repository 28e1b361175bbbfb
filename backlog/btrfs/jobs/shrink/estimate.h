// Turns rehearsals into promises: which sizes of one device can be relied on.
//
// A rehearsal may succeed by luck. So a size is safe only if it is reached with the likeliest size
// classes and with the worst, and if a size smaller by the margin is reached too.
#pragma once

#include "btrfs/jobs/shrink/route.h"

namespace backlog::btrfs::shrink {

class Estimate {
public:
    // Borrows the model. Calls `tick` before each rehearsal.
    Estimate(const Model& model, const DeviceItem& device, std::function<void()> tick);

    [[nodiscard]] uint64_t smallest() const;
    [[nodiscard]] uint64_t margin(uint64_t size) const;

    // How many devices the profiles in use need.
    [[nodiscard]] size_t devices_min() const;
    [[nodiscard]] bool is_removable() const;

private:
    [[nodiscard]] bool reaches(const Model& model, uint64_t size) const;
    [[nodiscard]] bool is_safe(uint64_t size) const;
    [[nodiscard]] uint64_t lower_bound() const;

    const Model& model_;
    Model wasteful_;
    DeviceItem device_;
    std::function<void()> tick_;
    uint64_t last_end_ = 0;  // Down to here, nothing has to move.
};

// New block groups are at most a tenth of the volume. So a device that has shrunk by much can pack
// its data into smaller ones, and shrink again.
struct Stage {
    Model model;  // Before the stage, as `device` is.
    DeviceItem device;
    uint64_t smallest = 0;
    uint64_t margin = 0;
};

inline constexpr size_t stages_max = 8;

// Each starts from the smallest size of the one before. Where that leaves the chunks is hard to
// foresee, so it has to gain a third; or a twelfth, once the volume is a third of what it was.
[[nodiscard]] std::vector<Stage> find_stages(const Model& model, const DeviceItem& device,
                                             const std::function<void()>& tick);

}  // namespace backlog::btrfs::shrink
