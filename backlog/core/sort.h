/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Sorts records without moving them: a radix sort on the bits in which their starts differ, then
 * comparisons among those that it left tied.
 */
#ifndef BL_SORT_H
#define BL_SORT_H

#include "bits.h"
#include "record.h"

#define BL_SORT_DIGIT_BITS 11

/* How many ranks ahead to prefetch the records of an order. */
#define BL_SORTED_AHEAD 16

/* The scratch memory that a sort needs. */
static inline size_t bl_sort_scratch_words(uint32_t count) {
    return (size_t)count + (1 << BL_SORT_DIGIT_BITS) / 2;
}

/* Records as rows of words. Their starts may lie apart from the rest. */
struct bl_rows {
    const uint64_t* starts;
    size_t start_step; /* Words from one record's start to the next record's. */
    const uint64_t* words;
    size_t row_step;
    /* The words to sort by after the start, in turn: one more than each's place, in four bits. */
    uint64_t places;
};

static inline struct bl_rows bl_rows_of(const struct bl_record* records) {
    const uint64_t* words = (const uint64_t*)records;
    const struct bl_rows rows = {words, BL_COLUMNS, words, BL_COLUMNS, 0xa98765432};

    return rows;
}

/* Compares the records of two words of an order. Returns less than, equal to or more than zero. */
static inline int bl_rows_compare(const struct bl_rows* rows, uint64_t a, uint64_t b) {
    uint64_t left = rows->starts[(uint32_t)a * rows->start_step];
    uint64_t right = rows->starts[(uint32_t)b * rows->start_step];

    for (uint64_t places = rows->places; left == right && places; places >>= 4) {
        left = rows->words[(uint32_t)a * rows->row_step + (places & 15) - 1];
        right = rows->words[(uint32_t)b * rows->row_step + (places & 15) - 1];
    }
    return left < right ? -1 : left > right;
}

/* What the keys of an order tell. */
struct bl_keys {
    uint64_t low;
    uint32_t shift;
    bool exact; /* Each start is `low + (key << shift)`. */
    bool ties;  /* False only if all the starts differ. */
};

/*
 * Fills `order` with a word for each record, ascending. Its low half is the record's index, and its
 * high half a key: records with different keys have different starts.
 */
struct bl_keys bl_sort(const struct bl_rows* rows, uint32_t count, uint64_t* order,
                       uint64_t* scratch);

static inline const struct bl_record* bl_sorted(const struct bl_record* records,
                                                const uint64_t* order, size_t rank) {
    return &records[(uint32_t)order[rank]];
}

#endif
