/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The From and To write stores: updates that wait in memory for their Level-0 run.
 *
 * An update only appends. Sorting and pruning wait for the flush, where they cost a few sequential
 * passes in place of a tree search for each update. The two stores share the host's memory, and
 * one sort, which brings each remove next to the add that it may undo.
 *
 * A column holds a single value until it gets a second. Many never do, so an update takes only the
 * words that vary: its start, in an array that the sort reads, and the rest side by side in a row,
 * so that fetching it in sorted order is one cache miss.
 */
#ifndef BL_WRITE_STORE_H
#define BL_WRITE_STORE_H

#include "format.h"
#include "record.h"
#include "run_writer.h"

/* An update has a record's columns up to its line, and then its checkpoint. */
#define BL_CHECKPOINT BL_FROM
#define BL_UPDATE_COLUMNS (BL_CHECKPOINT + 1)

/* Start with `memory` and `capacity` set, and the rest zero. */
struct bl_write_store {
    uint64_t*
        memory; /* Of bl_write_store_bytes(): the starts, the rows, and a byte for each kind. */
    uint32_t capacity;
    uint32_t count;
    uint32_t varying;   /* A bit for each column that has a place in the rows. */
    uint32_t row_words; /* How many those are. */
    uint8_t places[BL_UPDATE_COLUMNS];
    uint64_t constants[BL_UPDATE_COLUMNS];
};

static inline size_t bl_write_store_bytes(uint32_t capacity) {
    return (size_t)capacity * (BL_UPDATE_COLUMNS * sizeof(uint64_t) + 1);
}

static inline uint32_t bl_write_store_count(const struct bl_write_store* store) {
    return store->count;
}

static inline bool bl_write_store_full(const struct bl_write_store* store) {
    return store->count == store->capacity;
}

static inline void bl_write_store_clear(struct bl_write_store* store) {
    store->count = 0;
    store->varying = 0;
    store->row_words = 0;
}

/* Appends a record that has just one of `from` and `to`. The store must not be full. */
void bl_write_store_append(struct bl_write_store* store, const struct bl_record* record);

/*
 * To append `count` updates by column, in a store that has room for them: first announce each
 * column but the start, by bl_write_store_expect() or bl_write_store_vary(). Then fill in the start
 * and every column in `varying`, and call bl_write_store_advance().
 */
void bl_write_store_vary(struct bl_write_store* store, int column);
void bl_write_store_advance(struct bl_write_store* store, uint32_t count, bool removes);

static inline void bl_write_store_expect(struct bl_write_store* store, int column, uint64_t value) {
    if (store->count == 0) {
        store->constants[column] = value;
    } else if (!(store->varying >> column & 1) && store->constants[column] != value) {
        bl_write_store_vary(store, column);
    }
}

/* The first value of the starts, or of a column that varies. */
static inline uint64_t* bl_write_store_column(const struct bl_write_store* store, int column) {
    return store->memory +
           (column == BL_START ? 0 : (size_t)store->capacity + store->places[column]);
}

/* Words from each value of that column to the next. */
static inline size_t bl_write_store_step(const struct bl_write_store* store, int column) {
    return column == BL_START ? 1 : store->row_words;
}

static inline uint64_t bl_write_store_value(const struct bl_write_store* store, int column,
                                            uint32_t index) {
    return column == BL_START || (store->varying >> column & 1)
               ? bl_write_store_column(store, column)[index * bl_write_store_step(store, column)]
               : store->constants[column];
}

/* The record of the update that was appended after `index` others. */
void bl_write_store_read(const struct bl_write_store* store, uint32_t index,
                         struct bl_record* record);

/* The scratch memory for flushing `count` records: about 76 KiB, and 18 bytes a record. */
size_t bl_flush_scratch_bytes(uint32_t count);

/*
 * Writes the store as a Level-0 run with a Bloom filter, less each add and remove of one reference
 * in one checkpoint. Returns 0 with the store empty, or a bl_error
 * with the store unchanged. If everything cancelled, the run has no pages.
 */
int bl_write_store_flush(struct bl_write_store* store, void* scratch, uint64_t salt,
                         bl_page_sink sink, void* context, struct bl_run_summary* summary);

#endif
