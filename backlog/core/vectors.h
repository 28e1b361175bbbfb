/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What AVX2 does far better than any compiler makes of plain C. Each function may decline some or
 * all of its work, and does where there is no AVX2. Its caller's portable loop then does that.
 */
#ifndef BL_VECTORS_H
#define BL_VECTORS_H

#include "bits.h"

/* A column stores (value - base) >> shift in `width` bits. */
struct bl_packing {
    uint64_t base;
    uint32_t width;
    uint32_t shift;
};

struct bl_spread {
    uint64_t low;
    uint64_t high;
    uint64_t differing; /* The bits that are not the same in all values. */
};

#define BL_SUMS 24

struct bl_sums {
    uint32_t values[BL_SUMS];
    uint32_t below_low;
    uint32_t below_end;
};

#ifdef BL_AVX2
#include <immintrin.h>

/* Eight values fill whole bytes, so every eight lie alike. Each half of a vector takes two. */
BL_AVX2 static inline size_t unpack_avx2(const uint8_t* bits, const uint8_t* page_end, size_t count,
                                         struct bl_packing packing, uint64_t* out) {
    const size_t width = packing.width;
    const __m256i base = _mm256_set1_epi64x((int64_t)packing.base);
    const __m256i mask = _mm256_set1_epi64x((int64_t)((1ULL << width) - 1));
    const __m256i shift = _mm256_set1_epi64x(packing.shift);
    const __m256i widths = _mm256_set1_epi64x((int64_t)width);
    const __m256i seven = _mm256_set1_epi64x(7);
    __m256i picks[2];
    __m256i drops[2];
    size_t done = 0;

    for (int64_t four = 0; four < 2; four++) {
        const __m256i pairs = _mm256_setr_epi64x(4 * four, 4 * four, 4 * four + 2, 4 * four + 2);
        const __m256i bit = _mm256_add_epi64(_mm256_mul_epu32(pairs, widths) & seven,
                                             widths & _mm256_setr_epi64x(0, -1, 0, -1));
        const __m256i spread = _mm256_setr_epi64x(0, 0x0808080808080808, 0, 0x0808080808080808);

        picks[four] = _mm256_add_epi8(_mm256_shuffle_epi8(_mm256_srli_epi64(bit, 3), spread),
                                      _mm256_set1_epi64x(0x0706050403020100));
        drops[four] = bit & seven;
    }
    for (; done < count && (size_t)(page_end - bits) >= width + 16; done += 8, bits += width) {
        for (size_t four = 0; four < 2; four++) {
            __m256i values = _mm256_loadu2_m128i((const void*)(bits + (4 * four + 2) * width / 8),
                                                 (const void*)(bits + 4 * four * width / 8));

            values = _mm256_srlv_epi64(_mm256_shuffle_epi8(values, picks[four]), drops[four]);
            values = _mm256_add_epi64(_mm256_sllv_epi64(values & mask, shift), base);
            _mm256_storeu_si256((void*)(out + done + 4 * four), values);
        }
    }
    return done;
}

/* Packs eight values into `width` bytes, as two halves of 128 bits that may share a byte. */
BL_AVX2 static inline size_t pack_avx2(const uint64_t* values, size_t count,
                                       struct bl_packing packing, uint8_t* out,
                                       const uint8_t* out_end) {
    const int64_t width = packing.width;
    const int64_t odd = width % 2 * 4;
    const __m256i base = _mm256_set1_epi64x((int64_t)packing.base);
    const __m256i shift = _mm256_set1_epi64x(packing.shift);
    const __m256i widths = _mm256_set1_epi64x(width);
    /* Pairs come in the order 0, 2, 1, 3. A shift of 64 leaves nothing. */
    const __m256i first_up = _mm256_setr_epi64x(0, 64, odd, 64);
    const __m256i second_up = _mm256_setr_epi64x(2 * width, 64, 2 * width + odd, 64);
    const __m256i second_down = _mm256_setr_epi64x(64, 64 - 2 * width, 64, 64 - 2 * width - odd);
    const __m256i shared_down = _mm256_setr_epi64x(64, 64, 2 * width - odd, 64);
    size_t done = 0;

    for (; done + 8 <= count && out_end - out >= width + 16; done += 8, out += width) {
        const __m256i low = _mm256_srlv_epi64(
            _mm256_sub_epi64(_mm256_loadu_si256((const void*)(values + done)), base), shift);
        const __m256i high = _mm256_srlv_epi64(
            _mm256_sub_epi64(_mm256_loadu_si256((const void*)(values + done + 4)), base), shift);
        const __m256i pairs = _mm256_unpacklo_epi64(low, high) |
                              _mm256_sllv_epi64(_mm256_unpackhi_epi64(low, high), widths);
        const __m256i second = _mm256_permute4x64_epi64(pairs, 0xfa);
        const __m256i halves = _mm256_sllv_epi64(_mm256_permute4x64_epi64(pairs, 0x50), first_up) |
                               _mm256_sllv_epi64(second, second_up) |
                               _mm256_srlv_epi64(second, second_down) |
                               _mm256_srlv_epi64(pairs, shared_down);

        _mm_storeu_si128((void*)out, _mm256_castsi256_si128(halves));
        _mm_storeu_si128((void*)(out + width / 2), _mm256_extracti128_si256(halves, 1));
    }
    return done;
}

/* AVX2 has no minimum of words. That of their low halves does if the high halves all agree. */
BL_AVX2 static inline bool spread_avx2(const uint64_t* values, size_t count,
                                       struct bl_spread* spread) {
    const __m256i first = _mm256_set1_epi64x((int64_t)values[0]);
    __m256i low = _mm256_loadu_si256((const void*)(values + count - 4));
    __m256i high = low;
    __m256i differing = low ^ first;

#pragma GCC unroll 4
    for (size_t done = 0; done + 4 < count; done += 4) {
        const __m256i four = _mm256_loadu_si256((const void*)(values + done));

        low = _mm256_min_epu32(low, four);
        high = _mm256_max_epu32(high, four);
        differing |= four ^ first;
    }
    spread->low = bl_min(bl_min(low[0], low[1]), bl_min(low[2], low[3]));
    spread->high = bl_max(bl_max(high[0], high[1]), bl_max(high[2], high[3]));
    spread->differing = differing[0] | differing[1] | differing[2] | differing[3];
    return spread->differing >> 32 == 0;
}

BL_AVX2 static inline void sum_avx2(const uint8_t* bits, size_t width, uint32_t base, uint32_t low,
                                    uint32_t end, struct bl_sums* sums) {
    const __m256i seven = _mm256_set1_epi32(7);
    const __m256i widths = _mm256_set1_epi32((int32_t)width);
    const __m256i bit = _mm256_add_epi32(
        _mm256_mullo_epi16(widths, _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3)),
        _mm256_mullo_epi16(widths, _mm256_setr_epi32(0, 0, 0, 0, 4, 4, 4, 4)) & seven);
    const __m256i spread = _mm256_setr_epi32(0, 0x04040404, 0x08080808, 0x0c0c0c0c, 0, 0x04040404,
                                             0x08080808, 0x0c0c0c0c);
    const __m256i picks = _mm256_add_epi8(_mm256_shuffle_epi8(_mm256_srli_epi32(bit, 3), spread),
                                          _mm256_set1_epi32(0x03020100));
    __m256i carry = _mm256_setzero_si256();
    uint32_t below_low = 0;
    uint32_t below_end = 0;

#pragma GCC unroll 3
    for (size_t done = 0; done < BL_SUMS; done += 8, bits += width) {
        __m256i eight = _mm256_loadu2_m128i((const void*)(bits + width / 2), (const void*)bits);

        eight = _mm256_srlv_epi32(_mm256_shuffle_epi8(eight, picks), bit & seven);
        eight = _mm256_add_epi32(eight & _mm256_set1_epi32((1 << width) - 1),
                                 _mm256_set1_epi32((int32_t)base));
        eight = done == 0 ? _mm256_blend_epi32(eight, carry, 1) : eight;
        eight = _mm256_add_epi32(eight, _mm256_slli_si256(eight, 4));
        eight = _mm256_add_epi32(eight, _mm256_slli_si256(eight, 8));
        eight = _mm256_add_epi32(
            eight, _mm256_shuffle_epi32(_mm256_permute2x128_si256(eight, eight, 0x08), 0xff));
        eight = _mm256_add_epi32(eight, carry);
        carry = _mm256_permutevar8x32_epi32(eight, seven);
        _mm256_storeu_si256((void*)(sums->values + done), eight);
        below_low |= (uint32_t)_mm256_movemask_ps(
                         (__m256)_mm256_cmpgt_epi32(_mm256_set1_epi32((int32_t)low), eight))
                     << done;
        below_end |= (uint32_t)_mm256_movemask_ps(
                         (__m256)_mm256_cmpgt_epi32(_mm256_set1_epi32((int32_t)end), eight))
                     << done;
    }
    sums->below_low = (uint32_t)__builtin_popcount(below_low);
    sums->below_end = (uint32_t)__builtin_popcount(below_end);
}
#endif

/*
 * Sums BL_SUMS values, in units of 1 << shift, taking the first as 0. Counts the sums that are
 * below `low` and below `end`, in the same units. Returns false if they might not fit in 30 bits.
 */
static inline bool bl_sum_vectors(const uint8_t* bits, const uint8_t* page_end,
                                  struct bl_packing packing, uint64_t low, uint64_t end,
                                  struct bl_sums* sums) {
#ifdef BL_AVX2
    const uint64_t base = packing.base >> packing.shift;

    if (packing.width <= 24 && base < 1 << 24 && base << packing.shift == packing.base &&
        (size_t)(page_end - bits) >= BL_SUMS / 8 * packing.width + 16 && bl_has_avx2()) {
        sum_avx2(bits, packing.width, (uint32_t)base, (uint32_t)bl_min(low, 1 << 30),
                 (uint32_t)bl_min(end, 1 << 30), sums);
        return true;
    }
#endif
    (void)bits, (void)page_end, (void)packing, (void)low, (void)end, (void)sums;
    return false;
}

/* `count` is at least 1. */
static inline struct bl_spread bl_spread_of(const uint64_t* values, size_t count) {
    /* AVX2 compares only signed words, so the top bit is flipped. */
    const uint64_t top = 1ULL << 63;
    int64_t low = (int64_t)(values[0] ^ top);
    int64_t high = low;
    uint64_t differing = 0;

#ifdef BL_AVX2
    struct bl_spread narrow;

    if (count >= 4 && (values[0] ^ values[count - 1]) >> 32 == 0 && bl_has_avx2() &&
        spread_avx2(values, count, &narrow)) {
        return narrow;
    }
#endif
    for (size_t index = 0; index < count; index++) {
        const int64_t value = (int64_t)(values[index] ^ top);

        low = value < low ? value : low;
        high = value > high ? value : high;
        differing |= values[index] ^ values[0];
    }
    const struct bl_spread spread = {(uint64_t)low ^ top, (uint64_t)high ^ top, differing};

    return spread;
}

/* Returns how many values it took: a multiple of eight. May scribble up to `out_end`. */
static inline size_t bl_pack_vectors(const uint64_t* values, size_t count,
                                     struct bl_packing packing, uint8_t* out,
                                     const uint8_t* out_end) {
#ifdef BL_AVX2
    if (count >= 8 && packing.width >= 2 && packing.width <= 30 && bl_has_avx2()) {
        return pack_avx2(values, count, packing, out, out_end);
    }
#endif
    (void)values, (void)count, (void)packing, (void)out, (void)out_end;
    return 0;
}

/* Returns how many values it took. May fill `out` up to a multiple of eight. */
static inline size_t bl_unpack_vectors(const uint8_t* bits, const uint8_t* page_end, size_t count,
                                       struct bl_packing packing, uint64_t* out) {
#ifdef BL_AVX2
    if (packing.width < 64 && bl_has_avx2()) {
        return unpack_avx2(bits, page_end, count, packing, out);
    }
#endif
    (void)bits, (void)page_end, (void)count, (void)packing, (void)out;
    return 0;
}

#endif
