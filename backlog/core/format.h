/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The layout of a run. docs/format/index.md gives the bytes.
 *
 * A run is a sequence of checksummed pages. Three kinds of object are packed into them, none across
 * a page's end: groups of records, index nodes, and the words of a Bloom filter. An object's
 * position is its byte offset in the run. A node comes after everything that it points to, so a run
 * is written in one pass, and cannot hold a cycle.
 */
#ifndef BL_FORMAT_H
#define BL_FORMAT_H

#include "platform.h"

#define BL_FORMAT_VERSION 1

#define BL_PAGE_BYTES 4096
/* The checksum comes last, so a word can be loaded from any byte of the payload. */
#define BL_PAYLOAD_BYTES (BL_PAGE_BYTES - 8)

#define BL_GROUP_RECORDS 128

/*
 * A node is a count byte, then entries of three words: the child's lowest start, the highest
 * address that its extents reach, and a link. The link holds the child's position, and in its top
 * byte the node's earliest entry that reaches this entry's start. A search for an address begins
 * there, so it finds extents that began earlier, and one huge extent costs it only one node's scan.
 */
#define BL_NODE_ENTRIES 64
#define BL_ENTRY_BYTES 24
#define BL_LINK_BITS 56
#define BL_HEIGHT_MAX 6

struct bl_entry {
    uint64_t first;
    uint64_t reach;
    uint64_t position;
};

enum bl_error {
    BL_ERROR_HOST = -1,      /* A callback failed. */
    BL_ERROR_MALFORMED = -2, /* The bytes or records break the format. */
    BL_ERROR_MEMORY = -3     /* bl_allocate() failed. */
};

/*
 * Level-0 runs use From and To. Compaction puts all that it keeps in Combined, even the From
 * records that found no To, so that a lookup searches one table and a scan needs no merge.
 */
enum bl_table { BL_TABLE_FROM, BL_TABLE_TO, BL_TABLE_COMBINED, BL_TABLES };

#define BL_ALL_TABLES ((1U << BL_TABLES) - 1)

struct bl_table_summary {
    uint64_t records; /* If 0, so are the other fields. */
    uint64_t root;
    uint64_t height; /* Levels of nodes. */
    uint64_t first;  /* The lowest start. */
    uint64_t reach;  /* The highest address of any extent. */
};

/* What a reader needs to know of a run. Whoever stores the run keeps this beside it. */
struct bl_run_summary {
    uint64_t version;
    uint64_t salt; /* Seeds the checksums. No two runs should share one. */
    uint64_t pages;
    uint64_t bloom_page; /* The filter starts in this page... */
    uint64_t bloom_skip; /* ...after this many words. */
    uint64_t bloom_words;
    uint64_t bloom_shifts; /* Bit n is set if the filter has cells of 2^n addresses. */
    struct bl_table_summary tables[BL_TABLES];
};

#define BL_SUMMARY_BYTES 176

void bl_summary_encode(const struct bl_run_summary* summary, uint8_t* bytes);

/* Returns false for another format version or impossible values. Fills `version` in any case. */
bool bl_summary_decode(const uint8_t* bytes, struct bl_run_summary* summary);

/* The checksum covers the salt and the page's number, so a page in the wrong place fails it. */
void bl_page_seal(uint8_t* page, uint64_t salt, uint64_t number);
bool bl_page_intact(const uint8_t* page, uint64_t salt, uint64_t number);

#endif
