// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "memory.h"

#define SPARE_ITEMS 4

bool bl_grow(void* items_pointer, size_t* capacity, size_t count, size_t wanted,
             size_t item_bytes) {
    const size_t grown = wanted + wanted / 2 + SPARE_ITEMS;
    void* before;
    void* after;
    size_t bytes;

    if (grown < wanted || __builtin_mul_overflow(grown, item_bytes, &bytes)) {
        return false;
    }
    after = bl_allocate(bytes);
    if (!after) {
        return false;
    }
    __builtin_memcpy(&before, items_pointer, sizeof(before));
    if (count > 0) {
        __builtin_memcpy(after, before, count * item_bytes);
    }
    bl_release(before);
    __builtin_memcpy(items_pointer, &after, sizeof(after));
    *capacity = grown;
    return true;
}
