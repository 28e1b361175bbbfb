/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Memory for the parts of the core whose size the data decides. Writing a run needs none of it. */
#ifndef BL_MEMORY_H
#define BL_MEMORY_H

#include "format.h"

/* The host defines these two. The first returns null on failure, and the second ignores null. */
void* bl_allocate(size_t bytes);
void bl_release(void* memory);

/* An array that grows. It starts as all zeroes, and bl_release() of its items ends it. */
#define BL_ARRAY(type)   \
    struct {             \
        type* items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for `wanted` items, and keeps the first `count`. False if memory has run out. */
#define BL_RESERVE(array, wanted)                                                              \
    ((wanted) <= (array).capacity || bl_grow(&(array).items, &(array).capacity, (array).count, \
                                             (size_t)(wanted), sizeof(*(array).items)))

bool bl_grow(void* items_pointer, size_t* capacity, size_t count, size_t wanted, size_t item_bytes);

/* Opens a gap at `index` in an array that has room, or closes the one there. */
#define BL_OPEN_GAP(array, index)                                           \
    __builtin_memmove((array).items + (index) + 1, (array).items + (index), \
                      ((array).count++ - (index)) * sizeof(*(array).items))
#define BL_CLOSE_GAP(array, index)                                          \
    __builtin_memmove((array).items + (index), (array).items + (index) + 1, \
                      (--(array).count - (index)) * sizeof(*(array).items))

#endif
