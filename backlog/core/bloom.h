/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A Bloom filter over extents. Each key sets six bits of one word, so a probe touches one word.
 *
 * A query may start inside an extent, so the keys are not starts but cells: aligned spans of 2^n
 * addresses. An extent picks the smallest even n whose cells are as long as itself, and adds the
 * one or two cells that it touches. A probe asks once for each n in use, so a huge extent adds one
 * probe and no false positives among the small ones.
 *
 * The To table sets its bits with the word's halves swapped, so that the one word also tells which
 * table to search. The arithmetic is 32 bits wide, which lets vector instructions do it.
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

static inline uint32_t bl_bloom_hash(uint64_t cell, uint32_t shift) {
    const uint32_t sum =
        (uint32_t)cell * 0x9e3779b1U + (uint32_t)(cell >> 32) * 0x85ebca77U + shift * 0xc2b2ae3dU;

    return (sum ^ sum >> 15) * 0x2c1b3c6dU;
}

static inline uint32_t bl_bloom_word(uint32_t hash, uint64_t words) {
    return (uint32_t)(hash * words >> 32);
}

/* The position of a hash's word in a run that has a filter. */
static inline uint64_t bl_bloom_position(const struct bl_run_summary* summary, uint32_t hash) {
    const uint32_t word = bl_bloom_word(hash, summary->bloom_words) + (uint32_t)summary->bloom_skip;

    /* Each page that the filter fills adds its checksum word. */
    return summary->bloom_page * BL_PAGE_BYTES + ((uint64_t)word + word / BL_BLOOM_PAGE_WORDS) * 8;
}

/* The bits of the word's low half if `half` is 0, and of its high half if 1. */
static inline uint32_t bl_bloom_half(uint32_t hash, uint32_t half) {
    const uint32_t fields = (hash ^ hash >> 15) * 0x297a2d39U >> (2 + 15 * half);

    return 1U << (fields & 31) | 1U << (fields >> 5 & 31) | 1U << (fields >> 10 & 31);
}

static inline uint64_t bl_bloom_mask(uint32_t hash, enum bl_table table) {
    const uint32_t low = table == BL_TABLE_TO;

    return bl_bloom_half(hash, low) | (uint64_t)bl_bloom_half(hash, 1 - low) << 32;
}

/* Past this many cells of one size, a run's index answers sooner than its filter. */
#define BL_PROBE_CELLS_MAX 8
#define BL_PROBE_KEYS_MAX 32

struct bl_probe_key {
    uint64_t mask;
    uint32_t hash;
    uint32_t shift;
};

/* A range of addresses, hashed once for any number of filters. */
struct bl_probe {
    uint64_t wide_shifts; /* The range has too many cells of these sizes to ask for them. */
    uint32_t key_count;
    struct bl_probe_key keys[BL_PROBE_KEYS_MAX];
};

/* `shifts` has the `bloom_shifts` of every run that the probe will meet. */
static inline void bl_probe_prepare(struct bl_probe* probe, uint64_t shifts, uint64_t first,
                                    uint64_t last) {
    probe->wide_shifts = 0;
    probe->key_count = 0;
    for (; shifts; shifts &= shifts - 1) {
        const uint32_t shift = bl_trailing_zeros(shifts);
        const uint64_t more_cells = (last >> shift) - (first >> shift);

        if (more_cells >= bl_min(BL_PROBE_CELLS_MAX, BL_PROBE_KEYS_MAX - probe->key_count)) {
            probe->wide_shifts |= 1ULL << shift;
            continue;
        }
        for (uint64_t step = 0; step <= more_cells; step++) {
            struct bl_probe_key* key = &probe->keys[probe->key_count++];

            key->hash = bl_bloom_hash((first >> shift) + step, shift);
            key->mask = bl_bloom_mask(key->hash, BL_TABLE_FROM);
            key->shift = shift;
        }
    }
}

/*
 * Returns a bit for each table of a run that may overlap the probe's range. `word_at` gives the
 * word at a position in the run.
 */
static inline uint32_t bl_probe_tables(const struct bl_probe* probe,
                                       const struct bl_run_summary* summary,
                                       uint64_t (*word_at)(void* context, uint64_t position),
                                       void* context) {
    uint32_t tables = 0;

    if (summary->bloom_words == 0 || (summary->bloom_shifts & probe->wide_shifts)) {
        return BL_ALL_TABLES;
    }
    for (uint32_t index = 0; index < probe->key_count; index++) {
        const struct bl_probe_key* key = &probe->keys[index];

        if (summary->bloom_shifts >> key->shift & 1) {
            const uint64_t absent = ~word_at(context, bl_bloom_position(summary, key->hash));

            tables |= (key->mask & absent) ? 0 : BL_ALL_TABLES - (1U << BL_TABLE_TO);
            tables |= (key->mask & (absent << 32 | absent >> 32)) ? 0 : 1U << BL_TABLE_TO;
        }
    }
    return tables;
}

#endif
