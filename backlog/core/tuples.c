// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "tuples.h"

static inline void sift_down(uint64_t* words, size_t parent, size_t count, size_t width) {
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count &&
                 bl_tuple_before(words + child * width, words + (child + 1) * width, width);
        if (!bl_tuple_before(words + parent * width, words + child * width, width)) {
            return;
        }
        bl_tuples_swap(words + parent * width, words + child * width, width);
    }
}

static inline void heap_sort(uint64_t* words, size_t count, size_t width) {
    for (size_t parent = count / 2; parent-- > 0;) {
        sift_down(words, parent, count, width);
    }
    while (count-- > 1) {
        bl_tuples_swap(words, words + count * width, width);
        sift_down(words, 0, count, width);
    }
}

void bl_tuples_heap_sort(uint64_t* words, size_t count, size_t width) {
    if (width == 1) {
        heap_sort(words, count, 1);
    } else {
        heap_sort(words, count, width);
    }
}
