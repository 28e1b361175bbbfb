// Empties the end of the volume.
#include <backlog/plan.hpp>

#include <algorithm>
#include <cmath>

#include "fsim/jobs/jobs.h"

namespace fsim {
namespace {

// The run of `holes` that holds `blocks` in the shortest stretch of the volume, or all of them.
std::span<const backlog_range> closest_holes(std::span<const backlog_range> holes,
                                             uint64_t blocks) {
    std::span<const backlog_range> best = holes;
    uint64_t best_stretch = UINT64_MAX;
    uint64_t room = 0;
    for (size_t first = 0, last = 0; last < holes.size(); ++last) {
        room += holes[last].length;
        for (; first < last && room - holes[first].length >= blocks; ++first) {
            room -= holes[first].length;
        }
        const uint64_t stretch = holes[last].start + holes[last].length - holes[first].start;
        if (room >= blocks && stretch < best_stretch) {
            best = holes.subspan(first, last - first + 1);
            best_stretch = stretch;
        }
    }
    return best;
}

// The index confirms that each target is free, so targets that lie together cost fewer of its
// pages. The planner is offered few holes first, and more only if the extents do not fit them.
backlog::Planned<backlog_evacuation> make_plan(Mover& mover, backlog_range end) {
    std::vector<backlog_range> holes = mover.free_space();
    std::erase_if(holes, [&](backlog_range hole) { return hole.start >= end.start; });
    if (!holes.empty()) {
        holes.back().length = std::min(holes.back().length, end.start - holes.back().start);
    }
    for (uint64_t blocks = end.length;; blocks *= 2) {
        const std::span<const backlog_range> offer = closest_holes(holes, blocks);
        backlog::Planned<backlog_evacuation> plan;
        mover.with_index([&](backlog_index* index) {
            plan = backlog::planned<backlog_evacuation>(backlog_plan_evacuation, index, end,
                                                        offer.data(), offer.size());
        });
        if (plan->unplaced == 0 || offer.size() == holes.size()) {
            return plan;
        }
    }
}

}  // namespace

EvacuateResult evacuate(FileSystem& file_system, Recorder& recorder, double share) {
    Space& space = file_system.space();
    space.close_checkpoint();
    space.trim();
    EvacuateResult result{.volume_bytes_before = space.size() * file_system.block_bytes()};
    const auto length = static_cast<uint64_t>(std::ceil(space.size() * share));
    const backlog_range end{space.size() - length, length};
    if (length > 0) {
        Mover mover(file_system, recorder, result.cost);
        const backlog::Planned<backlog_evacuation> plan = make_plan(mover, end);
        result.blocks_without_room = plan->unplaced;
        if (plan->unplaced == 0) {
            for (const auto& reference : std::span(plan->references, plan->reference_count)) {
                mover.repoint(reference);
            }
            mover.move({plan->moves, plan->move_count});
            mover.commit();
            space.resize(end.start);
        }
    }
    result.volume_bytes_after = space.size() * file_system.block_bytes();
    return result;
}

}  // namespace fsim
