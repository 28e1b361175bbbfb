/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Sorts records without moving them: a radix sort on the bits in which their starts differ, then
 * comparisons among those that it left tied.
 */
#ifndef BL_SORT_H
#define BL_SORT_H

#include "record.h"

#define BL_SORT_DIGIT_BITS 11

/* The scratch memory that a sort needs. */
static inline size_t bl_sort_scratch_words(uint32_t count) {
    return (size_t)count + (1 << BL_SORT_DIGIT_BITS);
}

/*
 * Fills `order` so that bl_sorted() gives the records in ascending order of all their columns.
 * Returns false only if all their starts differ.
 */
bool bl_sort(const struct bl_record* records, uint32_t count, uint64_t* order, uint64_t* scratch);

static inline const struct bl_record* bl_sorted(const struct bl_record* records,
                                                const uint64_t* order, size_t rank) {
    return &records[(uint32_t)order[rank]];
}

/* False only if the records of this rank and the next have different starts. Reads neither. */
static inline bool bl_sorted_near(const uint64_t* order, size_t rank) {
    return (order[rank] ^ order[rank + 1]) >> 32 == 0;
}

#endif
