/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Little-endian words, variable-length integers and bit counts. */
#ifndef BL_BITS_H
#define BL_BITS_H

#include "platform.h"

#define BL_VARINT_BYTES_MAX 10

static inline uint64_t bl_little_endian(uint64_t value) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    return __builtin_bswap64(value);
#else
    return value;
#endif
}

static inline uint64_t bl_load(const uint8_t* at) {
    uint64_t value;

    __builtin_memcpy(&value, at, sizeof(value));
    return bl_little_endian(value);
}

static inline void bl_store(uint8_t* at, uint64_t value) {
    value = bl_little_endian(value);
    __builtin_memcpy(at, &value, sizeof(value));
}

/* Returns the byte after the number. */
static inline uint8_t* bl_store_varint(uint8_t* at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *at++ = (uint8_t)(value | 0x80);
    }
    *at++ = (uint8_t)value;
    return at;
}

/* Returns the byte after the number, or null if the number does not end before `end`. */
static inline const uint8_t* bl_load_varint(const uint8_t* at, const uint8_t* end,
                                            uint64_t* value) {
    uint64_t sum = 0;

    for (uint32_t shift = 0; at < end && shift < 64; shift += 7) {
        sum |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            *value = sum;
            return at;
        }
    }
    return NULL;
}

/* Asks for all of an object's cache lines at once, where reading it would wait for each in turn. */
static inline void bl_prefetch(const uint8_t* at, size_t bytes) {
#pragma GCC unroll 13
    for (size_t offset = 0; offset < bytes; offset += BL_LINE_BYTES) {
        __builtin_prefetch(at + offset);
    }
    /* gcc takes a loop or a function that only prefetches to do nothing, and removes it. */
    __asm__ volatile("");
}

static inline uint32_t bl_bit_width(uint64_t value) {
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

/* `value` must not be zero. */
static inline uint32_t bl_trailing_zeros(uint64_t value) {
    return (uint32_t)__builtin_ctzll(value);
}

static inline uint64_t bl_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t bl_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

#endif
