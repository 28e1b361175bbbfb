/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Rewrites one reference's records as few as it can, so that every holder keeps its sum.
 *
 * Only snapshots, zombies and heads can ever be asked about, so each update is first rounded up to
 * the next of those in its line. Updates that then coincide cancel, and those with none after them
 * go: that is the purge. What remains is paired into Combined records, unmatched adds stay in From,
 * and unmatched removes become overrides. An override therefore lasts as long as anything after it
 * in its line does, unless the whole reference is held by nobody.
 *
 * Moving an extent makes the same update in every clone that has it. Those are lifted into the
 * clones' origins, where one record does for all.
 *
 * Every step keeps the sums, so the records may come from any subset of the runs.
 */
#ifndef BL_JOIN_H
#define BL_JOIN_H

#include "holders.h"

#define BL_ROUNDINGS 1024

struct bl_rounding {
    uint64_t line;
    uint64_t checkpoint;
    uint64_t rounded;
};

/*
 * About 24 KiB. Start with all zeroes but the first two fields. No record may be of a checkpoint
 * after `last_checkpoint`, which then stands for the heads.
 */
struct bl_join {
    const struct bl_order* order;
    uint64_t last_checkpoint;
    struct bl_rounding roundings[BL_ROUNDINGS]; /* A direct-mapped cache. */
    struct bl_sweep sweep;
    BL_ARRAY(uint64_t)
    steps; /* Of one line: a checkpoint, and then 0 for an add or 1 for a remove. */
    BL_ARRAY(int64_t) sums; /* Of each holder. */
    BL_ARRAY(struct bl_life) lives;
    struct bl_life single;
};

uint64_t bl_join_search(const struct bl_join* join, uint64_t line, uint64_t checkpoint);

/* Returns 0 for no checkpoint, or one that nothing in the line comes after. */
static inline uint64_t bl_join_round(struct bl_join* join, uint64_t line, uint64_t checkpoint) {
    struct bl_rounding* known = &join->roundings[(checkpoint + line * 97) % BL_ROUNDINGS];

    if (__builtin_expect(known->line != line || known->checkpoint != checkpoint, 0)) {
        known->line = line;
        known->checkpoint = checkpoint;
        known->rounded = bl_join_search(join, line, checkpoint);
    }
    return known->rounded;
}

int64_t bl_join_many(struct bl_join* join, struct bl_reference reference,
                     const struct bl_life** lives);

/*
 * Returns how many lives the reference is left with, or BL_ERROR_MEMORY. They are in order, and
 * valid until the next call.
 */
static inline int64_t bl_join_lives(struct bl_join* join, struct bl_reference reference,
                                    const struct bl_life** lives) {
    struct bl_life life;

    if (!bl_single_life(&reference, &life)) {
        return bl_join_many(join, reference, lives);
    }
    life.from = bl_join_round(join, life.line, life.from);
    life.to = bl_join_round(join, life.line, life.to);
    join->single = life;
    *lives = &join->single;
    return life.from != life.to;
}

void bl_join_release(struct bl_join* join);

#endif
