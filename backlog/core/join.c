// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "join.h"

#include "tuples.h"

/* Lifting visits every point, so it is tried only where there are records enough to pay for that.
 */
#define LIFTED_LINES_MIN 4
#define POINTS_PER_LIFTED_LIFE 256

void bl_join_release(struct bl_join* join) {
    bl_sweep_release(&join->sweep);
    bl_release(join->steps.items);
    bl_release(join->sums.items);
    bl_release(join->lives.items);
}

uint64_t bl_join_search(const struct bl_join* join, uint64_t line, uint64_t checkpoint) {
    const struct bl_point* point = bl_first_reached(bl_order_line(join->order, line), checkpoint);

    return point ? bl_min(point->version, join->last_checkpoint) : 0;
}

/* Does nothing for checkpoint 0. */
static bool add_step(struct bl_join* join, uint64_t checkpoint, bool removes) {
    if (!BL_RESERVE(join->steps, join->steps.count + 2)) {
        return false;
    }
    join->steps.items[join->steps.count] = checkpoint;
    join->steps.items[join->steps.count + 1] = removes;
    join->steps.count += checkpoint ? 2 : 0;
    return true;
}

/* Turns one line's steps into lives. A remove ends the latest add that is still open. */
static bool pair_steps(struct bl_join* join, uint64_t line) {
    uint64_t* steps = join->steps.items;
    const size_t count = join->steps.count / 2;
    struct bl_life* lives;
    size_t open = 0; /* The open adds take the places of the steps that have been read. */
    size_t made = 0;

    if (count == 0) {
        return true;
    }
    if (!BL_RESERVE(join->lives, join->lives.count + count)) {
        return false;
    }
    lives = join->lives.items + join->lives.count;
    /* Adds sort first, so that a remove meets an add of its own checkpoint. */
    bl_tuples_sort(steps, count, 2);
    for (size_t index = 0; index < count; index++) {
        const uint64_t checkpoint = steps[2 * index];

        if (!steps[2 * index + 1]) {
            steps[open++] = checkpoint;
        } else {
            lives[made] = (struct bl_life){line, open > 0 ? steps[--open] : 0, checkpoint};
            made += lives[made].from != checkpoint;
        }
    }
    while (open > 0) {
        lives[made++] = (struct bl_life){line, steps[--open], 0};
    }
    bl_tuples_sort((uint64_t*)lives, made, 3);
    join->lives.count += made;
    join->steps.count = 0;
    return true;
}

/* Returns how many lines have lives, or BL_ERROR_MEMORY. */
static int64_t pair_records(struct bl_join* join, const struct bl_reference* reference) {
    int64_t lines = 0;

    for (size_t index = 0; index < reference->count; index++) {
        const struct bl_record* record = bl_reference_record(reference, index);
        const size_t before = join->lives.count;
        const bool ends_line = index + 1 == reference->count ||
                               bl_reference_record(reference, index + 1)->line != record->line;

        if (!add_step(join, bl_join_round(join, record->line, record->from), false) ||
            !add_step(join, bl_join_round(join, record->line, record->to), true) ||
            (ends_line && !pair_steps(join, record->line))) {
            return BL_ERROR_MEMORY;
        }
        lines += join->lives.count > before;
    }
    return lines;
}

static bool sum_for_each_holder(struct bl_join* join) {
    if (!BL_RESERVE(join->sums, join->order->holder_count)) {
        return false;
    }
    __builtin_memset(join->sums.items, 0, join->order->holder_count * sizeof(int64_t));
    for (bl_sweep_rewind(&join->sweep); bl_sweep_next(&join->sweep);) {
        for (uint32_t holder = join->sweep.first; holder < join->sweep.end; holder++) {
            join->sums.items[holder] = join->sweep.sum;
        }
    }
    return true;
}

/*
 * A zombie may have any sum, since nobody can ask for it or clone it. Giving it that of its nearest
 * holder leaves few points whose sums differ from their parents', and only those need records.
 * Appends such lives to those that there are, but gives up once they are no fewer.
 */
static bool lift(struct bl_join* join) {
    const struct bl_order* order = join->order;
    const size_t before = join->lives.count;
    size_t steps_left = 2 * before;
    const int64_t* sums;

    if (!sum_for_each_holder(join)) {
        return false;
    }
    sums = join->sums.items;
    for (const struct bl_line_points* line = order->lines; line < order->lines + order->line_count;
         line++) {
        int64_t sum = line->inherited == BL_NO_HOLDER ? 0 : sums[line->inherited];

        for (const struct bl_point* point = line->points; point < line->points + line->count;
             point++) {
            for (; sum != sums[point->nearest]; sum += sum < sums[point->nearest] ? 1 : -1) {
                if (steps_left-- == 0) {
                    join->lives.count = before;
                    return true;
                }
                if (!add_step(join, bl_min(point->version, join->last_checkpoint),
                              sum > sums[point->nearest])) {
                    return false;
                }
            }
        }
        if (!pair_steps(join, line->number)) {
            return false;
        }
    }
    return true;
}

int64_t bl_join_many(struct bl_join* join, struct bl_reference reference,
                     const struct bl_life** lives) {
    bool overridden = false;
    bool liftable;
    int64_t lines;
    size_t count;

    join->steps.count = 0;
    join->lives.count = 0;
    lines = pair_records(join, &reference);
    if (lines < 0) {
        return lines;
    }
    count = join->lives.count;
    for (size_t index = 0; index < count; index++) {
        overridden |= join->lives.items[index].from == 0;
    }
    liftable =
        lines >= LIFTED_LINES_MIN && count * POINTS_PER_LIFTED_LIFE >= join->order->point_count;
    if (overridden || liftable) {
        if (bl_sweep_begin(&join->sweep, join->order, &reference)) {
            return BL_ERROR_MEMORY;
        }
        if (!bl_sweep_next(&join->sweep)) {
            return 0;
        }
        if (liftable && !lift(join)) {
            return BL_ERROR_MEMORY;
        }
    }
    *lives = join->lives.items;
    if (join->lives.count > count && join->lives.count < 2 * count) {
        *lives += count;
        count = join->lives.count - count;
    }
    return (int64_t)count;
}
