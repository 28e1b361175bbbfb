/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A group: up to 128 sorted records, packed by column.
 *
 * Each column stores (value - base) >> shift in the fewest bits that fit the whole group, so a
 * constant column takes none. Starts are stored as gaps, with a mark that spells out every 16th.
 * A lookup sums the gaps from the nearest mark, and then reads only the rows that it wants from the
 * other columns.
 */
#ifndef BL_GROUP_H
#define BL_GROUP_H

#include "format.h"
#include "record.h"

/* How much of a group is worth prefetching. */
#define BL_USUAL_GROUP_BYTES 704

/* Records that wait to be packed. */
struct bl_group {
    uint64_t values[BL_COLUMNS][BL_GROUP_RECORDS] BL_ALIGNED;
    uint64_t gaps[BL_GROUP_RECORDS]; /* Scratch, for the encoder and for whoever fills it. */
    uint32_t count;
    uint32_t constant; /* A bit for each column that has only its first value. Never BL_START. */
};

/*
 * Packs as many of the rows from `first_row` on as fit in `room` bytes, and may scribble on the
 * rest of those and on 8 more. Returns the number of rows, or 0 if too few would fit to be worth a
 * header. Some always fit in an empty page.
 */
uint32_t bl_group_encode(struct bl_group* group, uint32_t first_row, uint8_t* out, uint32_t room,
                         uint32_t* bytes);

/*
 * Unpacks the records that overlap the addresses [first, last] from the group at `offset` of a
 * page, into room for BL_GROUP_RECORDS. Returns their number, or BL_ERROR_MALFORMED.
 */
int bl_group_decode(const uint8_t* page, uint32_t offset, uint64_t first, uint64_t last,
                    struct bl_record* out);

/* Starts as all zeroes, and should be used again: a column that stays the same is not filled anew.
 */
struct bl_columns {
    uint64_t values[BL_COLUMNS][BL_GROUP_RECORDS] BL_ALIGNED;
    uint32_t constant; /* A bit for each column that has one value throughout. Never BL_START. */
};

/* Unpacks all of a group. Returns the number of its records, or BL_ERROR_MALFORMED. */
int bl_group_unpack(const uint8_t* page, uint32_t offset, struct bl_columns* out);

#endif
