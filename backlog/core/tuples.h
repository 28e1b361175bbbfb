/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Sorts and searches small tuples of words, in place. Records have a faster sort of their own. */
#ifndef BL_TUPLES_H
#define BL_TUPLES_H

#include "platform.h"

#define BL_TUPLE_INSERTION_MAX 16

static inline bool bl_tuple_before(const uint64_t* a, const uint64_t* b, size_t width) {
    size_t word = 0;

    while (word + 1 < width && a[word] == b[word]) {
        word++;
    }
    return a[word] < b[word];
}

static inline void bl_tuples_swap(uint64_t* a, uint64_t* b, size_t width) {
    for (size_t word = 0; word < width; word++) {
        const uint64_t held = a[word];

        a[word] = b[word];
        b[word] = held;
    }
}

void bl_tuples_heap_sort(uint64_t* words, size_t count, size_t width);

/* Each of the `count` tuples is `width` words. */
static inline void bl_tuples_sort(uint64_t* words, size_t count, size_t width) {
    if (count > BL_TUPLE_INSERTION_MAX) {
        bl_tuples_heap_sort(words, count, width);
        return;
    }
    for (size_t next = 1; next < count; next++) {
        for (uint64_t* at = words + next * width;
             at > words && bl_tuple_before(at, at - width, width); at -= width) {
            bl_tuples_swap(at, at - width, width);
        }
    }
}

/* How many of some sorted structures begin with `width` words that come before `key`. */
static inline size_t bl_tuples_before(const void* items, size_t count, size_t item_bytes,
                                      const uint64_t* key, size_t width) {
    size_t low = 0;

    while (count > 0) {
        const size_t half = count / 2;
        const void* item = (const uint8_t*)items + (low + half) * item_bytes;
        const bool before = bl_tuple_before((const uint64_t*)item, key, width);

        low += before ? count - half : 0;
        count = half;
    }
    return low;
}

#endif
