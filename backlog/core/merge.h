/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Streams the records that overlap a range, from any number of runs, grouped by reference.
 *
 * A heap of single records would spend most of its time on mispredicted branches. This merge takes
 * whole groups, always from the table that is furthest behind, into a window; radix-sorts the
 * window; and releases what lies before every table's position. The rest is carried over. The
 * window grows with the carry, so the cost of a record does not depend on the number of runs. While
 * the groups arrive in order, as those of one table do, there is no sort.
 */
#ifndef BL_MERGE_H
#define BL_MERGE_H

#include "memory.h"
#include "run_reader.h"
#include "sort.h"

/* All the records of one reference, across lines, in sort order. A view into a merge's window. */
struct bl_reference {
    const struct bl_record* records;
    const uint64_t* order;
    size_t count;
};

/* The columns of a record that are not its reference. */
struct bl_life {
    uint64_t line;
    uint64_t from;
    uint64_t to;
};

static inline const struct bl_record* bl_reference_record(const struct bl_reference* reference,
                                                          size_t index) {
    return bl_sorted(reference->records, reference->order, index);
}

/* Nearly every reference is one record, or a remove and the add that it ends. Is this one? */
static inline bool bl_single_life(const struct bl_reference* reference, struct bl_life* life) {
    const struct bl_record* first = bl_reference_record(reference, 0);
    const struct bl_record* last = bl_reference_record(reference, reference->count - 1);

    life->line = first->line;
    life->from = last->from;
    life->to = first->to;
    return reference->count == 1 || (reference->count == 2 && first->line == last->line &&
                                     first->from == 0 && last->to == 0 && last->from <= first->to);
}

/*
 * Sees each group as it is read. It may take records out, and returns how many it left. If it
 * changes their lines or checkpoints, it sets `*in_order` to false.
 */
typedef size_t (*bl_merge_filter)(void* context, const struct bl_run* run,
                                  struct bl_record* records, size_t count, bool* in_order);

struct bl_merge_table {
    struct bl_record position; /* No record still to come sorts before this one. */
    struct bl_cursor cursor;
};

/* Starts as all zeroes, and can be used again: a small merge then allocates nothing. */
struct bl_merge {
    uint64_t first;
    uint64_t last;
    bl_merge_filter filter;
    void* context;
    const struct bl_run* reading; /* After an error, the run that was being read. */

    BL_ARRAY(struct bl_merge_table) tables;
    BL_ARRAY(uint32_t) waiting; /* A heap of the unfinished tables, furthest behind on top. */
    bool started;

    BL_ARRAY(struct bl_record) window;
    BL_ARRAY(struct bl_record) carry;
    BL_ARRAY(uint64_t) identity; /* The order of a window that is in order. */
    BL_ARRAY(uint64_t) sorted;   /* The order of one that is not, and the sort's scratch. */
    bool in_order;
    const uint64_t* order;
    size_t released; /* So many of the window's records, by `order`, are complete. */
};

void bl_merge_begin(struct bl_merge* merge, uint64_t first, uint64_t last, bl_merge_filter filter,
                    void* context);

/*
 * These return 0 or a bl_error. `tables` has a bit for each table to read, and the run must stay
 * until the merge is over. The record overlaps the range, and is not filtered.
 */
int bl_merge_add_run(struct bl_merge* merge, const struct bl_run* run, uint32_t tables);
int bl_merge_add_record(struct bl_merge* merge, const struct bl_record* record);

/* Returns 1 with the next window, which may have released nothing; 0 at the end; or a bl_error. */
int bl_merge_fill(struct bl_merge* merge);

/* Neighbours often share a start, so the first test takes more, to be one that seldom misses. */
static inline bool bl_same_reference(const struct bl_record* a, const struct bl_record* b) {
    return ((a->start ^ b->start) | (a->inode ^ b->inode) | (a->offset ^ b->offset)) == 0 &&
           ((a->length ^ b->length) | (a->skip ^ b->skip) | (a->used ^ b->used) |
            (a->flags ^ b->flags)) == 0;
}

/* What a window has released and not yet yielded. It is small enough to stay in registers. */
static inline struct bl_reference bl_merge_window(const struct bl_merge* merge) {
    const struct bl_reference rest = {merge->window.items, merge->order, merge->released};

    return rest;
}

/* Takes the first reference out of the rest of a window, which is not empty. */
static inline struct bl_reference bl_take_reference(struct bl_reference* rest) {
    const struct bl_record* first = bl_reference_record(rest, 0);
    struct bl_reference reference = {rest->records, rest->order, 1};

    /* A window of many runs is too large for the processor's cache, and is read out of order. */
    if (rest->count > BL_SORTED_AHEAD) {
        const struct bl_record* later = bl_reference_record(rest, BL_SORTED_AHEAD);

        __builtin_prefetch(&later->start);
        __builtin_prefetch(&later->to);
    }
    while (reference.count < rest->count &&
           bl_same_reference(first, bl_reference_record(rest, reference.count))) {
        reference.count++;
    }
    rest->order += reference.count;
    rest->count -= reference.count;
    return reference;
}

void bl_merge_release(struct bl_merge* merge);

#endif
