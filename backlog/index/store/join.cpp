#include "index/store/join.h"

#include <algorithm>

namespace backlog {

uint64_t Join::search(uint64_t line, uint64_t checkpoint) {
    if (line != cached_line_) {
        cached_line_ = line;
        cached_points_ = order_.line(LineNumber{line});
    }
    const HolderOrder::Point* point = cached_points_.first_reached(checkpoint);
    return point == nullptr ? 0 : raw(std::min(point->version, last_checkpoint_));
}

// Turns one line's steps into lives. A remove ends the latest add that is still open.
void Join::pair_steps(uint64_t line) {
    // Adds sort first, so that a remove meets an add of its own checkpoint.
    std::sort(steps_.begin(), steps_.end(), [](Step a, Step b) {
        return a.checkpoint != b.checkpoint ? a.checkpoint < b.checkpoint : a.change > b.change;
    });
    const size_t first_life = lives_.size();
    open_.clear();
    for (const Step step : steps_) {
        if (step.change > 0) {
            open_.push_back(step.checkpoint);
        } else if (open_.empty()) {
            lives_.push_back({line, 0, step.checkpoint});
        } else {
            if (open_.back() != step.checkpoint) {
                lives_.push_back({line, open_.back(), step.checkpoint});
            }
            open_.pop_back();
        }
    }
    for (const uint64_t from : open_) {
        lives_.push_back({line, from, 0});
    }
    std::sort(lives_.begin() + static_cast<ptrdiff_t>(first_life), lives_.end());
    steps_.clear();
}

std::span<const Life> Join::many_lives(ReferenceRecords records) {
    lives_.clear();
    for (size_t index = 0; index < records.size(); index++) {
        const bl_record& record = records[index];
        if (const uint64_t from = round_up(record.line, record.from); from != 0) {
            steps_.push_back({from, +1});
        }
        if (const uint64_t to = round_up(record.line, record.to); to != 0) {
            steps_.push_back({to, -1});
        }
        if (index + 1 == records.size() || records[index + 1].line != record.line) {
            pair_steps(record.line);
        }
    }
    const bool overridden =
        std::any_of(lives_.begin(), lives_.end(), [](const Life& life) { return life.from == 0; });
    if (overridden && sweep_.cancels(order_, records)) {
        return {};
    }
    return lives_;
}

}  // namespace backlog
