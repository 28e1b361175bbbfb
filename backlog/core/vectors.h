/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Unpacks bits with AVX2, which no compiler does for plain C. Each function returns how many values
 * it took, and its caller's portable loop does the rest: all of them, where there is no AVX2.
 */
#ifndef BL_VECTORS_H
#define BL_VECTORS_H

#include "platform.h"

/* A column stores (value - base) >> shift in `width` bits. */
struct bl_packing {
    uint64_t base;
    uint32_t width;
    uint32_t shift;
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
#endif

/* May fill `out` up to a multiple of eight. */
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
