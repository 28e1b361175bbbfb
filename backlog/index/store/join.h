// Rewrites one reference's records as the fewest that give every holder the same sum.
//
// Only snapshots, zombies and heads can ever be asked about, so each update is first rounded up to
// the next of those in its line. Updates that then coincide cancel, and those with none after them
// go: that is the purge. What remains is paired into Combined records, unmatched adds stay in From,
// and unmatched removes become overrides. An override therefore lasts as long as anything after it
// in its line does, unless the whole reference is held by nobody.
//
// Every step keeps the sums, so the records may come from any subset of the runs.
#pragma once

#include <array>

#include "index/store/holder_order.h"

namespace backlog {

class Join {
public:
    // No record may be of a checkpoint after `last_checkpoint`, which then stands for the heads.
    Join(const HolderOrder& order, Checkpoint last_checkpoint)
        : order_(order), last_checkpoint_(last_checkpoint) {}

    // The reference's surviving records, in order. Valid until the next call.
    std::span<const Life> lives(ReferenceRecords records) {
        const auto life = records.single_life();
        if (!life) {
            return many_lives(records);
        }
        single_ = {life->line, round_up(life->line, life->from), round_up(life->line, life->to)};
        return {&single_, single_.from == single_.to ? 0U : 1U};
    }

private:
    struct Step {
        uint64_t checkpoint;
        int change;
    };

    struct Rounding {
        uint64_t line;
        uint64_t checkpoint;
        uint64_t rounded;
    };

    // Returns 0 for no checkpoint, or one that nothing in the line comes after.
    uint64_t round_up(uint64_t line, uint64_t checkpoint) {
        Rounding& known = roundings_[(checkpoint + line * 97) % roundings_.size()];
        if (known.line != line || known.checkpoint != checkpoint) [[unlikely]] {
            known = {line, checkpoint, search(line, checkpoint)};
        }
        return known.rounded;
    }
    uint64_t search(uint64_t line, uint64_t checkpoint);
    std::span<const Life> many_lives(ReferenceRecords records);
    void pair_steps(uint64_t line);

    const HolderOrder& order_;
    Checkpoint last_checkpoint_;
    uint64_t cached_line_ = raw(LineNumber::none);
    HolderOrder::LinePoints cached_points_;
    // Direct-mapped.
    std::array<Rounding, 1024> roundings_{};
    HolderSweep sweep_;
    std::vector<Step> steps_;
    std::vector<uint64_t> open_;
    std::vector<Life> lives_;
    Life single_{};
};

}  // namespace backlog
