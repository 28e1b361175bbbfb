// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "format.h"

#include "bits.h"
#include "bloom.h"

#define SUMMARY_WORDS (BL_SUMMARY_BYTES / 8)

_Static_assert(sizeof(struct bl_run_summary) == BL_SUMMARY_BYTES, "a summary is all words");

static uint64_t page_checksum(const uint8_t* page, uint64_t salt, uint64_t number) {
    return bl_xxh64(page, BL_PAYLOAD_BYTES, salt + number);
}

void bl_page_seal(uint8_t* page, uint64_t salt, uint64_t number) {
    bl_store(page + BL_PAYLOAD_BYTES, page_checksum(page, salt, number));
}

bool bl_page_intact(const uint8_t* page, uint64_t salt, uint64_t number) {
    return bl_load(page + BL_PAYLOAD_BYTES) == page_checksum(page, salt, number);
}

void bl_summary_encode(const struct bl_run_summary* summary, uint8_t* bytes) {
    uint64_t words[SUMMARY_WORDS];

    __builtin_memcpy(words, summary, sizeof(words));
    for (size_t word = 0; word < SUMMARY_WORDS; word++) {
        bl_store(bytes + 8 * word, words[word]);
    }
}

static bool table_possible(const struct bl_table_summary* table, uint64_t pages) {
    if (table->records == 0) {
        return table->height == 0;
    }
    return table->height >= 1 && table->height <= BL_HEIGHT_MAX &&
           table->root < pages * BL_PAGE_BYTES && table->first <= table->reach &&
           table->records / BL_GROUP_RECORDS <= pages * (BL_PAGE_BYTES / BL_ENTRY_BYTES);
}

static bool bloom_possible(const struct bl_run_summary* summary) {
    if (summary->bloom_words == 0) {
        return summary->bloom_shifts == 0;
    }
    return summary->bloom_words <= BL_BLOOM_WORDS_MAX && summary->bloom_page < summary->pages &&
           summary->bloom_skip + summary->bloom_words <=
               (summary->pages - summary->bloom_page) * BL_BLOOM_PAGE_WORDS &&
           summary->bloom_skip < BL_BLOOM_PAGE_WORDS;
}

bool bl_summary_decode(const uint8_t* bytes, struct bl_run_summary* summary) {
    uint64_t words[SUMMARY_WORDS];
    bool possible;

    for (size_t word = 0; word < SUMMARY_WORDS; word++) {
        words[word] = bl_load(bytes + 8 * word);
    }
    __builtin_memcpy(summary, words, sizeof(words));
    possible = summary->version == BL_FORMAT_VERSION &&
               summary->pages < ((uint64_t)1 << BL_LINK_BITS) / BL_PAGE_BYTES &&
               bloom_possible(summary);
    for (int table = 0; table < BL_TABLES; table++) {
        possible = possible && table_possible(&summary->tables[table], summary->pages);
    }
    return possible;
}
