// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "merge.h"

/* Enough to amortise a sort, and few enough to stay in the processor's cache. */
#define WINDOW_RECORDS_MIN 1024
/* With no sort to amortise, few enough to stay in the nearest cache. */
#define ORDERED_RECORDS_MIN 64
/* The carry is sorted again with each window, so it should be a small part of one. */
#define FRESH_PER_CARRY 3
/* Past this, memory counts for more than that, and the carry may be two thirds of a window. */
#define FRESH_RECORDS_MAX ((size_t)1 << 16)
#define WINDOW_RECORDS_MAX ((size_t)1 << 31)

void bl_merge_release(struct bl_merge* merge) {
    bl_release(merge->tables.items);
    bl_release(merge->waiting.items);
    bl_release(merge->window.items);
    bl_release(merge->carry.items);
    bl_release(merge->identity.items);
    bl_release(merge->sorted.items);
    *merge = (struct bl_merge){0};
}

void bl_merge_begin(struct bl_merge* merge, uint64_t first, uint64_t last, bl_merge_filter filter,
                    void* context) {
    if (merge->window.capacity > 2 * FRESH_RECORDS_MAX) {
        bl_merge_release(merge);
    }
    merge->first = first;
    merge->last = last;
    merge->filter = filter;
    merge->context = context;
    merge->tables.count = 0;
    merge->waiting.count = 0;
    merge->started = false;
    merge->window.count = 0;
    merge->in_order = true;
    merge->released = 0;
}

int bl_merge_add_run(struct bl_merge* merge, const struct bl_run* run, uint32_t tables) {
    for (; tables != 0; tables &= tables - 1) {
        const enum bl_table which = (enum bl_table)bl_trailing_zeros(tables);
        struct bl_merge_table* table;

        if (!BL_RESERVE(merge->tables, merge->tables.count + 1)) {
            return BL_ERROR_MEMORY;
        }
        table = &merge->tables.items[merge->tables.count];
        if (bl_cursor_open(&table->cursor, run, which, merge->first, merge->last)) {
            table->position = (struct bl_record){.start = run->summary->tables[which].first};
            merge->tables.count++;
        }
    }
    return 0;
}

static bool make_room(struct bl_merge* merge, size_t records) {
    return merge->window.count < WINDOW_RECORDS_MAX &&
           BL_RESERVE(merge->window, merge->window.count + records);
}

/* Takes in the next `count` records of the window's memory. */
static void extend_window(struct bl_merge* merge, size_t count) {
    if (merge->in_order && count > 0 && merge->window.count > 0) {
        const struct bl_record* next = &merge->window.items[merge->window.count];

        merge->in_order = bl_record_compare(next - 1, next, BL_COLUMNS) <= 0;
    }
    merge->window.count += count;
}

int bl_merge_add_record(struct bl_merge* merge, const struct bl_record* record) {
    if (!make_room(merge, 1)) {
        return BL_ERROR_MEMORY;
    }
    merge->window.items[merge->window.count] = *record;
    extend_window(merge, 1);
    return 0;
}

static const struct bl_record* position_at(const struct bl_merge* merge, size_t place) {
    return &merge->tables.items[merge->waiting.items[place]].position;
}

static bool further_behind(const struct bl_merge* merge, size_t a, size_t b) {
    return bl_record_compare(position_at(merge, a), position_at(merge, b), BL_LINE) < 0;
}

static void sift_table(struct bl_merge* merge, size_t parent) {
    uint32_t* heap = merge->waiting.items;

    for (size_t child; (child = 2 * parent + 1) < merge->waiting.count; parent = child) {
        const uint32_t table = heap[parent];

        child += child + 1 < merge->waiting.count && further_behind(merge, child + 1, child);
        if (!further_behind(merge, child, parent)) {
            return;
        }
        heap[parent] = heap[child];
        heap[child] = table;
    }
}

static int start_tables(struct bl_merge* merge) {
    if (!BL_RESERVE(merge->waiting, merge->tables.count)) {
        return BL_ERROR_MEMORY;
    }
    for (uint32_t table = 0; table < merge->tables.count; table++) {
        merge->waiting.items[merge->waiting.count++] = table;
    }
    for (size_t parent = merge->waiting.count / 2; parent-- > 0;) {
        sift_table(merge, parent);
    }
    merge->started = true;
    return 0;
}

/* From the table that is furthest behind. */
static int take_group(struct bl_merge* merge) {
    struct bl_merge_table* table = &merge->tables.items[merge->waiting.items[0]];
    struct bl_record* records;
    int count;

    if (!make_room(merge, BL_GROUP_RECORDS)) {
        return BL_ERROR_MEMORY;
    }
    records = &merge->window.items[merge->window.count];
    merge->reading = table->cursor.run;
    count = bl_cursor_next(&table->cursor, records);
    if (count < 0) {
        return count;
    }
    if (count == 0) {
        merge->waiting.items[0] = merge->waiting.items[--merge->waiting.count];
    } else {
        table->position = records[count - 1];
        extend_window(merge, merge->filter(merge->context, merge->reading, records, (size_t)count,
                                           &merge->in_order));
    }
    sift_table(merge, 0);
    return 0;
}

static int carry_over(struct bl_merge* merge) {
    const size_t count = merge->window.count - merge->released;

    if (!BL_RESERVE(merge->carry, count)) {
        return BL_ERROR_MEMORY;
    }
    for (size_t rank = 0; rank < count; rank++) {
        merge->carry.items[rank] =
            *bl_sorted(merge->window.items, merge->order, merge->released + rank);
    }
    if (count > 0) {
        __builtin_memcpy(merge->window.items, merge->carry.items, count * sizeof(struct bl_record));
    }
    merge->window.count = count;
    merge->in_order = true;
    return 0;
}

static int sort_window(struct bl_merge* merge) {
    const uint32_t count = (uint32_t)merge->window.count;
    const struct bl_rows rows = bl_rows_of(merge->window.items);

    if (merge->in_order || count < 2) {
        if (!BL_RESERVE(merge->identity, count)) {
            return BL_ERROR_MEMORY;
        }
        for (; merge->identity.count < count; merge->identity.count++) {
            merge->identity.items[merge->identity.count] = merge->identity.count;
        }
        merge->order = merge->identity.items;
        return 0;
    }
    if (!BL_RESERVE(merge->sorted, count + bl_sort_scratch_words(count))) {
        return BL_ERROR_MEMORY;
    }
    bl_sort(&rows, count, merge->sorted.items, merge->sorted.items + count);
    merge->order = merge->sorted.items;
    return 0;
}

/* Even the reference at the first table's position may have more records to come. */
static size_t complete_records(const struct bl_merge* merge) {
    size_t low = 0;

    if (merge->waiting.count == 0) {
        return merge->window.count;
    }
    for (size_t count = merge->window.count; count > 0; count /= 2) {
        const struct bl_record* middle =
            bl_sorted(merge->window.items, merge->order, low + count / 2);

        if (bl_record_compare(middle, position_at(merge, 0), BL_LINE) < 0) {
            low += count - count / 2;
        }
    }
    return low;
}

int bl_merge_fill(struct bl_merge* merge) {
    size_t wanted;
    int error;

    if (merge->started && merge->waiting.count == 0) {
        return 0;
    }
    error = merge->started ? carry_over(merge) : start_tables(merge);
    wanted = merge->window.count;
    wanted += bl_max(wanted / 2, bl_min(wanted * FRESH_PER_CARRY, FRESH_RECORDS_MAX));
    while (!error && merge->waiting.count > 0 &&
           merge->window.count <
               bl_max(wanted, merge->in_order ? ORDERED_RECORDS_MIN : WINDOW_RECORDS_MIN)) {
        error = take_group(merge);
    }
    error = error ? error : sort_window(merge);
    if (error) {
        return error;
    }
    merge->released = complete_records(merge);
    return 1;
}
