/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reads a run through a callback that supplies its pages. Whatever the pages hold, a reader stays
 * inside them, and takes time in proportion to the run's size.
 */
#ifndef BL_RUN_READER_H
#define BL_RUN_READER_H

#include "format.h"
#include "record.h"

/*
 * Returns a page that has passed bl_page_intact() and stays valid until the next call, or null to
 * give up. The pages up to `last_wanted` will be asked for soon. Both numbers are inside the run.
 */
typedef const uint8_t* (*bl_page_source)(void* context, uint64_t number, uint64_t last_wanted);

struct bl_run {
    const struct bl_run_summary* summary; /* From a writer, or passed by bl_summary_decode(). */
    bl_page_source source;
    void* context;
};

struct bl_cursor_level {
    uint64_t node;
    uint64_t child_min; /* Children must ascend, so none is visited twice. */
    uint32_t next;
    uint32_t end;
};

/* Yields, in order, one table's records that overlap a range of addresses. */
struct bl_cursor {
    const struct bl_run* run;
    uint64_t first;
    uint64_t last;
    uint32_t height;
    uint32_t depth; /* Levels in use, from the root down. 0 at the end. */
    struct bl_cursor_level levels[BL_HEIGHT_MAX];
};

/* Reads nothing. Returns false if the table's bounds already rule the range out. */
bool bl_cursor_open(struct bl_cursor* cursor, const struct bl_run* run, enum bl_table table,
                    uint64_t first, uint64_t last);

/* `out` has room for BL_GROUP_RECORDS. Returns how many it got, 0 at the end, or a bl_error. */
int bl_cursor_next(struct bl_cursor* cursor, struct bl_record* out);

/* Steps to the next group that may overlap the range. Returns 1, 0 at the end, or a bl_error. */
int bl_cursor_next_group(struct bl_cursor* cursor, const uint8_t** page, uint64_t* position);

/*
 * Reads the node at `position`, which lies in `page`, into room for BL_NODE_ENTRIES. Returns the
 * number of its entries, or BL_ERROR_MALFORMED.
 */
int bl_node_decode(const uint8_t* page, uint64_t position, struct bl_entry* out);

/* About how many of a table's groups lie before an address, by its nodes alone; or a bl_error. */
int64_t bl_groups_before(const struct bl_run* run, enum bl_table table, uint64_t address);

#endif
