// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "write_store.h"

#include "bloom.h"
#include "sort.h"

#define CANCELLED (~0ULL)
#define BATCH 64

size_t bl_flush_scratch_bytes(uint32_t count) {
    const size_t words = count + bl_sort_scratch_words(count) + bl_bloom_words(count);

    return sizeof(struct bl_run_writer) + words * sizeof(uint64_t);
}

/*
 * Among the updates to the first record's reference in its line, cancels each pair that shares a
 * checkpoint. Returns the number of those updates. The removes sort first, each kind by checkpoint.
 */
static uint32_t cancel_pairs(const struct bl_record* records, uint64_t* order, uint32_t count) {
    const struct bl_record* first = bl_sorted(records, order, 0);
    uint32_t removes = first->to != 0;
    uint32_t end = 1;

    while (end < count && bl_record_compare(first, bl_sorted(records, order, end), BL_FROM) == 0) {
        removes += bl_sorted(records, order, end++)->to != 0;
    }
    for (uint32_t remove = 0, add = removes; remove < removes && add < end;) {
        const uint64_t to = bl_sorted(records, order, remove)->to;
        const uint64_t from = bl_sorted(records, order, add)->from;

        if (from == to) {
            order[remove] = CANCELLED;
            order[add] = CANCELLED;
        }
        remove += to <= from;
        add += from <= to;
    }
    return end;
}

/* Takes the cancelled pairs out of the order, and returns how many records are left. */
static uint32_t prune(const struct bl_record* records, uint64_t* order, uint32_t count) {
    uint32_t kept = 0;

    for (uint32_t rank = 0; rank < count;) {
        const bool shares_start = rank + 1 < count && bl_sorted_near(order, rank);
        const uint32_t end =
            rank + (shares_start ? cancel_pairs(records, order + rank, count - rank) : 1);

        for (; rank < end; rank++) {
            if (order[rank] != CANCELLED) {
                order[kept++] = order[rank];
            }
        }
    }
    return kept;
}

/* Appends the chosen ones of the first BATCH records, and starts to fetch those of the next. */
static void append_chosen(struct bl_run_writer* writer, enum bl_table table,
                          const struct bl_record* records, const uint64_t* order, uint32_t count,
                          uint64_t chosen) {
    for (; chosen; chosen &= chosen - 1) {
        const uint32_t rank = bl_trailing_zeros(chosen);
        const struct bl_record* ahead = bl_sorted(records, order, bl_min(rank + BATCH, count - 1));

        __builtin_prefetch(&ahead->start);
        __builtin_prefetch(&ahead->to);
        bl_run_append(writer, table, bl_sorted(records, order, rank));
    }
}

/* Adds and removes alternate at random, so a branch on each record's kind would often miss. */
BL_HOT static void append_all(struct bl_run_writer* writer, const struct bl_record* records,
                              const uint64_t* order, uint32_t count) {
    while (count > 0) {
        const uint32_t batch = (uint32_t)bl_min(BATCH, count);
        const uint64_t all = ~0ULL >> (BATCH - batch);
        uint64_t removes = 0;

        for (uint32_t rank = 0; rank < batch; rank++) {
            removes |= (uint64_t)(bl_sorted(records, order, rank)->to != 0) << rank;
        }
        append_chosen(writer, BL_TABLE_TO, records, order, count, removes);
        append_chosen(writer, BL_TABLE_FROM, records, order, count, all & ~removes);
        order += batch;
        count -= batch;
    }
}

int bl_write_store_flush(struct bl_write_store* store, void* scratch, uint64_t salt,
                         bl_page_sink sink, void* context, struct bl_run_summary* summary) {
    const uint32_t count = bl_write_store_count(store);
    struct bl_run_writer* writer = scratch;
    uint64_t* order = (uint64_t*)(writer + 1);
    uint64_t* sort_scratch = order + count;
    uint64_t* bloom = sort_scratch + bl_sort_scratch_words(count);
    uint32_t kept = count;
    int error;

    if (bl_sort(store->records, count, order, sort_scratch)) {
        kept = prune(store->records, order, count);
    }
    bl_run_begin(writer, salt, bloom, bl_bloom_words(count), sink, context);
    append_all(writer, store->records, order, kept);
    error = bl_run_finish(writer);
    if (!error) {
        *summary = writer->summary;
        store->from_count = 0;
        store->to_count = 0;
    }
    return error;
}
