// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "write_store.h"

#include "bloom.h"
#include "sort.h"

/* Sorted order visits the records at random, so they are fetched this far ahead. */
#define PREFETCH_RECORDS 12

struct sorted_table {
    const struct bl_record* records;
    const uint64_t* order;
    uint32_t count;
    uint32_t next;
};

size_t bl_flush_scratch_bytes(uint32_t count) {
    const size_t words = count + bl_sort_scratch_words(count) + bl_bloom_words(count);

    return sizeof(struct bl_run_writer) + words * sizeof(uint64_t);
}

static const struct bl_record* peek(const struct sorted_table* table) {
    return bl_sorted(table->records, table->order, table->next);
}

static inline void append_next(struct bl_run_writer* writer, enum bl_table which,
                               struct sorted_table* table) {
    if (table->count - table->next > PREFETCH_RECORDS) {
        const struct bl_record* ahead =
            bl_sorted(table->records, table->order, table->next + PREFETCH_RECORDS);

        __builtin_prefetch(&ahead->start);
        __builtin_prefetch(&ahead->to);
    }
    bl_run_append(writer, which, peek(table));
    table->next++;
}

/* Zero if `remove` undoes `add` in the same checkpoint. */
static int compare_updates(const struct bl_record* add, const struct bl_record* remove) {
    const int order = bl_record_compare(add, remove, BL_FROM);

    return order ? order : (add->from > remove->to) - (add->from < remove->to);
}

static void append_pruned(struct bl_run_writer* writer, struct sorted_table from,
                          struct sorted_table to) {
    while (from.next < from.count && to.next < to.count) {
        const int order = compare_updates(peek(&from), peek(&to));

        if (order < 0) {
            append_next(writer, BL_TABLE_FROM, &from);
        } else if (order > 0) {
            append_next(writer, BL_TABLE_TO, &to);
        } else {
            from.next++;
            to.next++;
        }
    }
    while (from.next < from.count) {
        append_next(writer, BL_TABLE_FROM, &from);
    }
    while (to.next < to.count) {
        append_next(writer, BL_TABLE_TO, &to);
    }
}

int bl_write_store_flush(struct bl_write_store* store, void* scratch, uint64_t salt,
                         bl_page_sink sink, void* context, struct bl_run_summary* summary) {
    const uint32_t count = bl_write_store_count(store);
    struct bl_run_writer* writer = scratch;
    uint64_t* from_order = (uint64_t*)(writer + 1);
    uint64_t* to_order = from_order + store->from_count;
    uint64_t* sort_scratch = from_order + count;
    uint64_t* bloom = sort_scratch + bl_sort_scratch_words(count);
    const struct sorted_table from = {store->records, from_order, store->from_count, 0};
    const struct sorted_table to = {bl_write_store_to(store), to_order, store->to_count, 0};
    int error;

    bl_sort(from.records, from.count, from_order, sort_scratch);
    bl_sort(to.records, to.count, to_order, sort_scratch);
    bl_run_begin(writer, salt, bloom, bl_bloom_words(count), sink, context);
    append_pruned(writer, from, to);
    error = bl_run_finish(writer);
    if (!error) {
        *summary = writer->summary;
        store->from_count = 0;
        store->to_count = 0;
    }
    return error;
}
