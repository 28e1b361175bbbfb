// Empties the end of the volume.
#include <backlog/backlog.hpp>

#include <cmath>
#include <memory>

#include "fsim/jobs/jobs.h"

namespace fsim {

EvacuateResult evacuate(FileSystem& file_system, Recorder& recorder, double share) {
    Space& space = file_system.space();
    space.close_checkpoint();
    space.trim();
    EvacuateResult result{.volume_bytes_before = space.size() * block_bytes};
    const auto length = static_cast<uint64_t>(std::ceil(space.size() * share));
    const backlog_range end{space.size() - length, length};
    if (length > 0) {
        Mover mover(file_system, recorder, result.cost);
        const std::vector<backlog_range> free_space = mover.free_space();
        backlog_evacuation* plan = nullptr;
        mover.with_index([&](backlog_index* index) {
            backlog::check(
                backlog_plan_evacuation(index, end, free_space.data(), free_space.size(), &plan));
        });
        const std::unique_ptr<backlog_evacuation, void (*)(backlog_evacuation*)> owner(
            plan, backlog_evacuation_free);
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
    result.volume_bytes_after = space.size() * block_bytes;
    return result;
}

}  // namespace fsim
