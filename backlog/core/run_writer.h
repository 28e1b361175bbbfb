/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Writes a run in one pass, with fixed memory and no reads: each index node is written as soon as
 * it is full. The tables may be filled side by side, each in its own sort order.
 */
#ifndef BL_RUN_WRITER_H
#define BL_RUN_WRITER_H

#include "format.h"
#include "group.h"
#include "record.h"

/* Takes the run's next page, valid during the call. Returns 0, or anything else to give up. */
typedef int (*bl_page_sink)(void* context, const uint8_t* page);

struct bl_table_writer {
    struct bl_group group;
    /* The unfinished node of each level. Level 0 points to groups. */
    struct bl_entry entries[BL_HEIGHT_MAX][BL_NODE_ENTRIES];
    uint32_t entry_counts[BL_HEIGHT_MAX];
};

/* A group's keys on their way into the filter. */
struct bl_bloom_keys {
    uint32_t hashes[2 * BL_GROUP_RECORDS] BL_ALIGNED;
    uint64_t masks[2 * BL_GROUP_RECORDS];
};

/* About 68 KiB: too large for a stack. */
struct bl_run_writer {
    struct bl_run_summary summary;
    struct bl_table_writer tables[BL_TABLES];
    uint8_t page[BL_PAGE_BYTES];
    uint32_t page_used_bytes;
    int error; /* The first failure. Later calls do nothing. */
    uint64_t* bloom;
    struct bl_bloom_keys bloom_keys;
    bl_page_sink sink;
    void* context;
};

/* `bloom` is scratch memory of `bloom_words`, which is 0 for a run with no filter. */
void bl_run_begin(struct bl_run_writer* writer, uint64_t salt, uint64_t* bloom,
                  uint64_t bloom_words, bl_page_sink sink, void* context);

/* Writes and empties the table's group, which the caller may have filled by column. */
void bl_run_flush_group(struct bl_run_writer* writer, enum bl_table table);

static inline void bl_run_append(struct bl_run_writer* writer, enum bl_table table,
                                 const struct bl_record* record) {
    struct bl_group* group = &writer->tables[table].group;
    const uint32_t row = group->count++;

    for (int column = 0; column < BL_COLUMNS; column++) {
        group->values[column][row] = record->column[column];
    }
    if (group->count == BL_GROUP_RECORDS) {
        bl_run_flush_group(writer, table);
    }
}

/* Completes `writer->summary`. A run of no records has no pages. Returns 0 or a bl_error. */
int bl_run_finish(struct bl_run_writer* writer);

/* The most pages that a run of this many records can take, for reserving space. */
static inline uint64_t bl_run_pages_max(uint64_t records) {
    /* A page holds 48 rows that do not pack at all; headers, nodes and the filter take less. */
    return records / 32 + 16;
}

#endif
