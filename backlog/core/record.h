/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A record: one reference, its line, and the checkpoints at which the line gained and lost it.
 *
 * A record counts +1 from checkpoint `from` on, and -1 from checkpoint `to` on; 0 means that it has
 * no such half. A holder has a reference where the counts along its ancestry sum to more than zero.
 * Sums do not care how records are grouped, so any subset of runs can be merged and joined.
 */
#ifndef BL_RECORD_H
#define BL_RECORD_H

#include "platform.h"

/* The columns, in sort order. Those before BL_LINE name the reference. */
enum bl_column {
    BL_START,
    BL_LENGTH,
    BL_INODE,
    BL_OFFSET,
    BL_SKIP,
    BL_USED,
    BL_FLAGS,
    BL_LINE,
    BL_FROM,
    BL_TO,
    BL_COLUMNS
};

struct bl_record {
    __extension__ union {
        __extension__ struct {
            uint64_t start;
            uint64_t length;
            uint64_t inode;
            uint64_t offset;
            uint64_t skip;
            uint64_t used; /* 0 if the window is the whole extent: see bl_stored_window(). */
            uint64_t flags;
            uint64_t line;
            uint64_t from;
            uint64_t to;
        };
        uint64_t column[BL_COLUMNS];
    };
};

/* The `used` column for a window. Whole extents have one spelling, which packs into no bits. */
static inline uint64_t bl_stored_window(uint64_t length, uint64_t skip, uint64_t used) {
    return used & -(uint64_t)((skip | (used ^ length)) != 0);
}

static inline uint64_t bl_record_window(const struct bl_record* record) {
    return record->used ? record->used : record->length;
}

/* The extent's last address. */
static inline uint64_t bl_record_reach(const struct bl_record* record) {
    return record->start + record->length - 1;
}

/* What must hold of every record that is written, and is checked of every one that is read. */
static inline bool bl_record_valid(const struct bl_record* record) {
    return record->start + record->length > record->start && (record->from | record->to) != 0;
}

/* Orders by the columns before `end`. Returns less than, equal to or more than zero. */
static inline int bl_record_compare(const struct bl_record* a, const struct bl_record* b,
                                    enum bl_column end) {
    for (int column = 0; column < (int)end; column++) {
        if (a->column[column] != b->column[column]) {
            return a->column[column] < b->column[column] ? -1 : 1;
        }
    }
    return 0;
}

#endif
