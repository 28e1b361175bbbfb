// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "holders.h"

#include "tuples.h"

/*
 * Ancestry can be thousands of lines deep, so there is no recursion. A clone's number is higher
 * than its origin's, so a pass down the numbers meets children first, and a pass up parents.
 */
struct point_notes {
    uint32_t clone_holders; /* Below its clones. */
    uint32_t next_holder;   /* Where the next of its clones begins. */
    uint32_t distance;      /* To its nearest holder. */
};

struct builder {
    struct bl_order* order;
    const struct bl_lines* lines;
    struct point_notes* notes;
    uint32_t* origins; /* For each line, the point that it is a clone of, or BL_NO_HOLDER. */
};

static uint32_t first_point(const struct bl_order* order, const struct bl_line_points* line) {
    return (uint32_t)(line->points - order->points);
}

static void lay_out_points(struct builder* build) {
    struct bl_order* order = build->order;
    const struct bl_version* version = build->lines->versions.items;

    for (size_t index = 0; index < build->lines->lines.count; index++) {
        const struct bl_line* line = &build->lines->lines.items[index];
        const struct bl_point* origin =
            bl_first_reached(bl_order_line(order, line->parent), line->parent_version);

        build->origins[index] = origin ? (uint32_t)(origin - order->points) : BL_NO_HOLDER;
        order->lines[order->line_count++] = (struct bl_line_points){
            .number = line->number,
            .points = order->points + order->point_count,
            .count = line->versions + line->has_head,
        };
        for (uint32_t rank = 0; rank < line->versions + line->has_head; rank++) {
            const bool is_head = rank == line->versions;

            build->notes[order->point_count] = (struct point_notes){
                .distance = is_head || version->is_snapshot ? 0 : BL_NO_HOLDER};
            order->points[order->point_count++].version = is_head ? BL_HEAD : version++->checkpoint;
        }
    }
}

/* Leaves in each line's `end_holder` how many holders it has, with its descendants. */
static void count_holders(struct builder* build) {
    for (uint32_t index = build->order->line_count; index-- > 0;) {
        struct bl_line_points* line = &build->order->lines[index];
        const struct point_notes* notes = build->notes + first_point(build->order, line);

        for (uint32_t rank = 0; rank < line->count; rank++) {
            line->end_holder += notes[rank].clone_holders + (notes[rank].distance == 0);
        }
        if (build->origins[index] != BL_NO_HOLDER) {
            build->notes[build->origins[index]].clone_holders += line->end_holder;
        }
    }
}

static void place_holders(struct builder* build) {
    struct bl_order* order = build->order;

    for (uint32_t index = 0; index < order->line_count; index++) {
        struct bl_line_points* line = &order->lines[index];
        const uint32_t origin = build->origins[index];
        uint32_t* end =
            origin == BL_NO_HOLDER ? &order->holder_count : &build->notes[origin].next_holder;
        uint32_t next = *end;

        line->end_holder = *end += line->end_holder;
        for (uint32_t at = first_point(order, line); next < line->end_holder; at++) {
            struct bl_point* point = &order->points[at];

            point->first_holder = point->nearest = next;
            if (build->notes[at].distance == 0) {
                order->holders[next++] =
                    (struct bl_holder){build->lines->lines.items[index].id, point->version};
            }
            build->notes[at].next_holder = next;
            next += build->notes[at].clone_holders;
        }
    }
}

static void offer_nearest(struct builder* build, uint32_t parent, uint32_t child) {
    if (parent != BL_NO_HOLDER &&
        build->notes[child].distance + 1 < build->notes[parent].distance) {
        build->notes[parent].distance = build->notes[child].distance + 1;
        build->order->points[parent].nearest = build->order->points[child].nearest;
    }
}

static void find_nearest_holders(struct builder* build) {
    struct bl_order* order = build->order;

    for (uint32_t index = order->line_count; index-- > 0;) {
        const uint32_t first = first_point(order, &order->lines[index]);

        for (uint32_t at = first + order->lines[index].count - 1; at > first; at--) {
            offer_nearest(build, at - 1, at);
        }
        offer_nearest(build, build->origins[index], first);
    }
    for (uint32_t index = 0; index < order->line_count; index++) {
        const uint32_t origin = build->origins[index];

        order->lines[index].inherited =
            origin == BL_NO_HOLDER ? BL_NO_HOLDER : order->points[origin].nearest;
    }
}

int bl_order_build(struct bl_order* order, const struct bl_lines* lines) {
    const size_t line_count = lines->lines.count + 1; /* So that no size is 0. */
    const size_t points_max = line_count + lines->versions.count;
    struct builder build = {.order = order, .lines = lines};
    const bool possible = points_max < BL_NO_HOLDER / 2;
    int error = BL_ERROR_MEMORY;

    *order = (struct bl_order){0};
    if (possible && (order->holders = bl_allocate(points_max * sizeof(*order->holders))) &&
        (order->points = bl_allocate(points_max * sizeof(*order->points))) &&
        (order->lines = bl_allocate(line_count * sizeof(*order->lines))) &&
        (build.notes = bl_allocate(points_max * sizeof(*build.notes))) &&
        (build.origins = bl_allocate(line_count * sizeof(*build.origins)))) {
        lay_out_points(&build);
        count_holders(&build);
        place_holders(&build);
        find_nearest_holders(&build);
        error = 0;
    }
    bl_release(build.notes);
    bl_release(build.origins);
    if (error) {
        bl_order_release(order);
    }
    return error;
}

void bl_order_release(struct bl_order* order) {
    bl_release(order->holders);
    bl_release(order->points);
    bl_release(order->lines);
    *order = (struct bl_order){0};
}

const struct bl_line_points* bl_order_line(const struct bl_order* order, uint64_t number) {
    const size_t place =
        bl_tuples_before(order->lines, order->line_count, sizeof(*order->lines), &number, 1);

    return place < order->line_count && order->lines[place].number == number ? &order->lines[place]
                                                                             : NULL;
}

int bl_sweep_begin(struct bl_sweep* sweep, const struct bl_order* order,
                   const struct bl_reference* reference) {
    const struct bl_line_points* line = NULL;
    uint64_t* step;

    sweep->steps.count = 0;
    if (!BL_RESERVE(sweep->steps, 2 * reference->count)) {
        return BL_ERROR_MEMORY;
    }
    step = sweep->steps.items;
    for (size_t index = 0; index < reference->count; index++) {
        const struct bl_record* record = bl_reference_record(reference, index);
        uint64_t gained;
        uint64_t lost;

        if (!line || line->number != record->line) {
            line = bl_order_line(order, record->line);
        }
        gained = bl_holder_edge(line, record->from);
        lost = bl_holder_edge(line, record->to);
        if (gained != lost) {
            *step++ = 2 * gained;
            *step++ = 2 * lost + 1;
        }
    }
    sweep->steps.count = (size_t)(step - sweep->steps.items);
    bl_tuples_sort(sweep->steps.items, sweep->steps.count, 1);
    bl_sweep_rewind(sweep);
    return 0;
}

void bl_sweep_release(struct bl_sweep* sweep) {
    bl_release(sweep->steps.items);
    *sweep = (struct bl_sweep){0};
}
