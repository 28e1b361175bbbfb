/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Numbers the holders so that inheritance becomes arithmetic.
 *
 * The order is depth-first: each version of a line, then its clones, and the head last. An update
 * at some checkpoint of a line reaches that line's later versions and all their descendants, and in
 * this order those are one span of holders. So finding a reference's holders is a sweep over its
 * own records, whatever the number of snapshots or the depth of the clones.
 */
#ifndef BL_HOLDERS_H
#define BL_HOLDERS_H

#include "lines.h"
#include "merge.h"

#define BL_NO_HOLDER (~(uint32_t)0)

struct bl_holder {
    uint64_t id; /* Of its line. */
    uint64_t version;
};

/* A snapshot, a zombie or a head. */
struct bl_point {
    uint64_t version;
    uint32_t first_holder; /* Itself, or for a zombie its first descendant. */
    uint32_t nearest; /* Itself, or for a zombie the descendant with the fewest points between. */
};

struct bl_line_points {
    uint64_t number;
    const struct bl_point* points;
    uint32_t count;
    uint32_t end_holder; /* One past the line's last descendant. */
    uint32_t inherited;  /* The `nearest` of the version that it is a clone of, or BL_NO_HOLDER. */
};

/* Does not change once it is built, and does not point into the table of lines. */
struct bl_order {
    struct bl_holder* holders;
    struct bl_point* points;
    struct bl_line_points* lines;
    uint32_t holder_count;
    uint32_t point_count;
    uint32_t line_count;
};

/* Returns 0, or BL_ERROR_MEMORY with `order` all zeroes. */
int bl_order_build(struct bl_order* order, const struct bl_lines* lines);
void bl_order_release(struct bl_order* order);

/* Null for a line that is no longer in the tree. */
const struct bl_line_points* bl_order_line(const struct bl_order* order, uint64_t number);

/* The first point that an update at `checkpoint` reaches, or null. `line` may be null. */
static inline const struct bl_point* bl_first_reached(const struct bl_line_points* line,
                                                      uint64_t checkpoint) {
    const struct bl_point* point;

    if (checkpoint == 0 || !line || line->points[line->count - 1].version < checkpoint) {
        return NULL;
    }
    point = line->points;
    for (uint32_t count = line->count; count > 1; count -= count / 2) {
        point += point[count / 2 - 1].version < checkpoint ? count / 2 : 0;
    }
    return point;
}

/*
 * The first holder that an update at `checkpoint` reaches. If there is none, the end of the line's
 * holders. So one life is held from the edge of its `from` to before the edge of its `to`.
 */
static inline uint32_t bl_holder_edge(const struct bl_line_points* line, uint64_t checkpoint) {
    const struct bl_point* point = bl_first_reached(line, checkpoint);

    return point ? point->first_holder : line ? line->end_holder : 0;
}

/* Sums one reference's records over the holders. Starts as all zeroes, and can be used again. */
struct bl_sweep {
    BL_ARRAY(uint64_t) steps; /* Twice a holder, plus 1 if the sum falls there and does not rise. */
    size_t next;
    /* The holders from `first` to before `end` have this sum. */
    uint32_t first;
    uint32_t end;
    int64_t sum;
};

/* Returns 0 or BL_ERROR_MEMORY. */
int bl_sweep_begin(struct bl_sweep* sweep, const struct bl_order* order,
                   const struct bl_reference* reference);

static inline void bl_sweep_rewind(struct bl_sweep* sweep) {
    sweep->next = 0;
    sweep->sum = 0;
}

/* Moves to the next span of holders whose sum is not zero. Returns false at the end. */
static inline bool bl_sweep_next(struct bl_sweep* sweep) {
    while (sweep->next + 1 < sweep->steps.count) {
        const uint64_t step = sweep->steps.items[sweep->next++];

        sweep->sum += step & 1 ? -1 : 1;
        sweep->first = (uint32_t)(step >> 1);
        sweep->end = (uint32_t)(sweep->steps.items[sweep->next] >> 1);
        if (sweep->first != sweep->end && sweep->sum != 0) {
            return true;
        }
    }
    return false;
}

void bl_sweep_release(struct bl_sweep* sweep);

#endif
