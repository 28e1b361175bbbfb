// Finds the steps after which a resize succeeds.
//
// A resize alone fails for reasons that can be mended. Sparse groups hold the room that another
// kind needs. The group that lies across the new end blocks its own place. Data that moves first
// takes the holes that metadata needs. And no chunk is made on a device that has more allocated
// than its new size, whatever holes it has.
#pragma once

#include "btrfs/jobs/shrink/model.h"

namespace backlog::btrfs::shrink {

// One of two things.
struct Step {
    std::optional<size_t> group;  // Relocate this group, which an earlier step may have made.
    uint64_t squeeze_size = 0;    // Or resize the device to this, and back.
};

struct Route {
    std::vector<Step> steps;
    Failure failure;  // If there is no route. There are then no steps.
};

// Packs at least `packed_min` groups, if there are as many that it could help to pack.
[[nodiscard]] Route find_route(const Model& model, Goal goal, size_t packed_min = 0);

// The volume once it has followed a route, and the device has the goal's size.
[[nodiscard]] Model follow(Model model, const Route& route, Goal goal);

}  // namespace backlog::btrfs::shrink
