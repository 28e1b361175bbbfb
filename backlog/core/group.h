/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A group: up to 128 sorted records, packed by column.
 *
 * Each column stores (value - base) >> shift in the fewest bits that fit the whole group, so a
 * constant column takes none. Starts are stored as gaps. A lookup sums the gaps, and then reads
 * only the rows that it wants from the other columns.
 */
#ifndef BL_GROUP_H
#define BL_GROUP_H

#include "format.h"
#include "record.h"

/* Records that wait to be packed, by column. */
struct bl_group {
    uint64_t column[BL_COLUMNS][BL_GROUP_RECORDS];
    uint64_t gaps[BL_GROUP_RECORDS];
    uint32_t count;
};

static inline void bl_group_append(struct bl_group* group, const struct bl_record* record) {
    const uint32_t row = group->count++;

#pragma GCC unroll 10
    for (int column = 0; column < BL_COLUMNS; column++) {
        group->column[column][row] = record->column[column];
    }
}

/*
 * Packs as many rows from `first_row` on as fit in `room` bytes, and may scribble on the 8 bytes
 * after those. Returns the number of rows, or 0 if too few would fit to be worth a header. Some
 * always fit in an empty page.
 */
uint32_t bl_group_encode(struct bl_group* group, uint32_t first_row, uint8_t* out, uint32_t room,
                         uint32_t* bytes);

/*
 * Unpacks the records that overlap the addresses [first, last] from the group at `offset` of a
 * page, into room for BL_GROUP_RECORDS. Returns their number, or BL_ERROR_MALFORMED.
 */
int bl_group_decode(const uint8_t* page, uint32_t offset, uint64_t first, uint64_t last,
                    struct bl_record* out);

#endif
