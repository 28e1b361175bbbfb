/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The From and To write stores: updates that wait in memory for their Level-0 run.
 *
 * An update only appends. Sorting and pruning wait for the flush, where they cost a few sequential
 * passes in place of a tree search for each update. The two stores share the host's buffer, and
 * one sort, which brings each remove next to the add that it may undo.
 */
#ifndef BL_WRITE_STORE_H
#define BL_WRITE_STORE_H

#include "format.h"
#include "record.h"
#include "run_writer.h"

/* Start with `records` and `capacity` set, and both counts zero. */
struct bl_write_store {
    struct bl_record* records;
    uint32_t capacity;
    uint32_t from_count;
    uint32_t to_count;
};

static inline uint32_t bl_write_store_count(const struct bl_write_store* store) {
    return store->from_count + store->to_count;
}

static inline bool bl_write_store_full(const struct bl_write_store* store) {
    return bl_write_store_count(store) == store->capacity;
}

/* Room for an add, with `from` set and `to` 0. The store must not be full. */
static inline struct bl_record* bl_write_store_add(struct bl_write_store* store) {
    return &store->records[store->to_count + store->from_count++];
}

/* Room for a remove, with `to` set and `from` 0. The store must not be full. */
static inline struct bl_record* bl_write_store_remove(struct bl_write_store* store) {
    return &store->records[store->from_count + store->to_count++];
}

/* The scratch memory for flushing `count` records: about 82 KiB, and 18 bytes a record. */
size_t bl_flush_scratch_bytes(uint32_t count);

/*
 * Writes the store as a Level-0 run with a Bloom filter, less each add and remove of one reference
 * in one checkpoint. `scratch` is aligned to 8 bytes. Returns 0 with the store empty, or a bl_error
 * with the store unchanged. If everything cancelled, the run has no pages.
 */
int bl_write_store_flush(struct bl_write_store* store, void* scratch, uint64_t salt,
                         bl_page_sink sink, void* context, struct bl_run_summary* summary);

#endif
