/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A Bloom filter over extents. Each key sets five bits of one word, so a probe touches one word.
 *
 * A query may start inside an extent, so the keys are not starts but cells: aligned spans of 2^n
 * addresses. An extent picks the smallest even n whose cells are as long as itself, and adds the
 * one or two cells that it touches. A probe asks once for each n in use, so a huge extent adds one
 * probe and no false positives among the small ones.
 */
#ifndef BL_BLOOM_H
#define BL_BLOOM_H

#include "bits.h"
#include "format.h"

/* About 1% of probes for absent cells pass. */
#define BL_BLOOM_BITS_PER_RECORD 12
#define BL_BLOOM_WORDS_MAX ((uint64_t)1 << 31)
#define BL_BLOOM_PAGE_WORDS (BL_PAYLOAD_BYTES / 8)

static inline uint64_t bl_bloom_words(uint64_t records) {
    return bl_min((records * BL_BLOOM_BITS_PER_RECORD + 63) / 64, BL_BLOOM_WORDS_MAX);
}

static inline uint32_t bl_bloom_shift(uint64_t length) {
    return (uint32_t)bl_min((bl_bit_width(length - 1) + 1) & ~1U, 63);
}

static inline uint64_t bl_bloom_hash(uint64_t cell, uint32_t shift) {
    uint64_t hash = (cell + ((uint64_t)shift << 58)) * 0x9e3779b97f4a7c15ULL;

    hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93ULL;
    return hash ^ (hash >> 32);
}

static inline uint32_t bl_bloom_word(uint64_t hash, uint64_t words) {
    return (uint32_t)((hash >> 32) * words >> 32);
}

/* The position of a hash's word in a run that has a filter. */
static inline uint64_t bl_bloom_position(const struct bl_run_summary* summary, uint64_t hash) {
    const uint32_t word = bl_bloom_word(hash, summary->bloom_words) + (uint32_t)summary->bloom_skip;

    return (summary->bloom_page + word / BL_BLOOM_PAGE_WORDS) * BL_PAGE_BYTES +
           (uint64_t)(word % BL_BLOOM_PAGE_WORDS) * 8;
}

static inline uint64_t bl_bloom_mask(uint64_t hash) {
    return 1ULL << (hash & 63) | 1ULL << (hash >> 6 & 63) | 1ULL << (hash >> 12 & 63) |
           1ULL << (hash >> 18 & 63) | 1ULL << (hash >> 24 & 63);
}

#endif
