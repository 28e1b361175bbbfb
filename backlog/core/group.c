// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "group.h"

#include "bits.h"

/* A wider value could straddle nine bytes, so it is stored as a whole, aligned word. */
#define PACKED_BITS_MAX 56
#define HEADER_BYTES_MAX (1 + BL_VARINT_BYTES_MAX + BL_COLUMNS * (2 + BL_VARINT_BYTES_MAX))
#define ROWS_WORTH_A_HEADER 16

struct packing {
    uint64_t base;
    uint32_t width;
    uint32_t shift;
};

static uint32_t packed_bytes(uint32_t rows, uint32_t width) {
    return (rows * width + 7) / 8;
}

static struct packing choose_packing(const uint64_t* values, uint32_t rows) {
    struct packing packing = {.base = values[0]};
    uint64_t differing = 0;
    uint64_t high = values[0];

    for (uint32_t row = 0; row < rows; row++) {
        differing |= values[row] ^ values[0];
    }
    if (differing == 0) {
        return packing;
    }
    for (uint32_t row = 0; row < rows; row++) {
        packing.base = bl_min(packing.base, values[row]);
        high = bl_max(high, values[row]);
    }
    packing.shift = bl_trailing_zeros(differing);
    packing.width = bl_bit_width((high - packing.base) >> packing.shift);
    if (packing.width > PACKED_BITS_MAX) {
        packing.width = 64;
    }
    return packing;
}

static void pack(const uint64_t* values, uint32_t rows, struct packing packing, uint8_t* out) {
    uint64_t pending = 0;
    uint32_t pending_bits = 0;

    if (packing.width == 64) {
        for (size_t row = 0; row < rows; row++) {
            bl_store(out + 8 * row, (values[row] - packing.base) >> packing.shift);
        }
        return;
    }
    for (uint32_t row = 0; row < rows; row++) {
        pending |= (values[row] - packing.base) >> packing.shift << pending_bits;
        pending_bits += packing.width;
        bl_store(out, pending);
        out += pending_bits / 8;
        pending >>= pending_bits & ~7U;
        pending_bits &= 7;
    }
}

/* The first row has no gap. It repeats the second's, so as not to widen the column. */
static void compute_gaps(const uint64_t* starts, uint32_t rows, uint64_t* gaps) {
    for (uint32_t row = 1; row < rows; row++) {
        gaps[row] = starts[row] - starts[row - 1];
    }
    gaps[0] = rows > 1 ? gaps[1] : 0;
}

uint32_t bl_group_encode(struct bl_group* group, uint32_t first_row, uint8_t* out, uint32_t room,
                         uint32_t* bytes) {
    const uint32_t waiting = group->count - first_row;
    const uint64_t* values[BL_COLUMNS];
    struct packing packings[BL_COLUMNS];
    uint32_t rows = waiting;
    uint32_t row_bits = 0;
    uint8_t* at;

    if (room < HEADER_BYTES_MAX + BL_COLUMNS) {
        return 0;
    }
    compute_gaps(group->column[BL_START] + first_row, rows, group->gaps);
    at = bl_store_varint(out + 1, group->column[BL_START][first_row]);
    for (int column = 0; column < BL_COLUMNS; column++) {
        values[column] = column == BL_START ? group->gaps : group->column[column] + first_row;
        packings[column] = choose_packing(values[column], rows);
        row_bits += packings[column].width;
        *at++ = (uint8_t)packings[column].width;
        if (packings[column].width) {
            *at++ = (uint8_t)packings[column].shift;
        }
        at = bl_store_varint(at, packings[column].base);
    }
    if (row_bits) {
        /* Each column may round up by a byte. */
        rows = (uint32_t)bl_min(rows, (room - (uint32_t)(at - out) - BL_COLUMNS) * 8 / row_bits);
    }
    if (rows < bl_min(waiting, ROWS_WORTH_A_HEADER)) {
        __builtin_memset(out, 0, (size_t)(at - out));
        return 0;
    }
    out[0] = (uint8_t)rows;
    for (int column = 0; column < BL_COLUMNS; column++) {
        if (packings[column].width) {
            pack(values[column], rows, packings[column], at);
            at += packed_bytes(rows, packings[column].width);
        }
    }
    *bytes = (uint32_t)(at - out);
    return rows;
}

struct packed_column {
    const uint8_t* bits;
    uint64_t base;
    uint64_t mask;
    uint32_t width;
    uint32_t shift;
};

struct header {
    struct packed_column columns[BL_COLUMNS];
    uint64_t first_start;
    uint32_t rows;
};

static uint64_t unpack(const struct packed_column* column, uint32_t row) {
    const uint32_t bit = row * column->width;

    return column->base +
           ((bl_load(column->bits + bit / 8) >> bit % 8 & column->mask) << column->shift);
}

static bool parse_header(const uint8_t* at, const uint8_t* end, struct header* header) {
    header->rows = *at;
    at = bl_load_varint(at + 1, end, &header->first_start);
    for (int index = 0; index < BL_COLUMNS; index++) {
        struct packed_column* column = &header->columns[index];

        if (!at) {
            return false;
        }
        /* These two bytes may lie in the checksum; the varint after them is then refused. */
        column->width = *at++;
        column->shift = column->width ? *at++ : 0;
        if (column->shift > 63 || (column->width > PACKED_BITS_MAX && column->width != 64)) {
            return false;
        }
        column->mask = column->width == 64 ? ~0ULL : (1ULL << column->width) - 1;
        at = bl_load_varint(at, end, &column->base);
    }
    if (!at || header->rows == 0 || header->rows > BL_GROUP_RECORDS) {
        return false;
    }
    for (int index = 0; index < BL_COLUMNS; index++) {
        const uint32_t bytes = packed_bytes(header->rows, header->columns[index].width);

        if (bytes > (size_t)(end - at)) {
            return false;
        }
        header->columns[index].bits = at;
        at += bytes;
    }
    return true;
}

/*
 * Fills in the starts of the rows that may overlap [first, last]. Those are consecutive: returns
 * their number, and the first of them in `first_row`.
 */
static uint32_t unpack_starts(const struct header* header, uint64_t first, uint64_t last,
                              struct bl_record* out, uint32_t* first_row) {
    const struct packed_column gaps = header->columns[BL_START];
    const struct packed_column* lengths = &header->columns[BL_LENGTH];
    const uint64_t longest = lengths->base + (lengths->mask << lengths->shift);
    const bool bounded = lengths->width + lengths->shift < 64 && longest >= lengths->base;
    const uint64_t lowest = bounded && longest <= first ? first - longest + 1 : 0;
    const uint32_t rows = header->rows;
    uint64_t start = header->first_start;
    uint32_t row = 0;
    uint32_t count = 0;

    while (start < lowest && ++row < rows) {
        start += unpack(&gaps, row);
    }
    *first_row = row;
    while (row < rows && start <= last) {
        out[count++].start = start;
        if (++row < rows) {
            start += unpack(&gaps, row);
        }
    }
    return count;
}

static void unpack_rest(const struct header* header, uint32_t first_row, uint32_t count,
                        struct bl_record* out) {
    for (int index = BL_START + 1; index < BL_COLUMNS; index++) {
        const struct packed_column column = header->columns[index];

        if (column.width == 0) {
            for (uint32_t row = 0; row < count; row++) {
                out[row].column[index] = column.base;
            }
        } else {
            for (uint32_t row = 0; row < count; row++) {
                out[row].column[index] = unpack(&column, first_row + row);
            }
        }
    }
}

int bl_group_decode(const uint8_t* page, uint32_t offset, uint64_t first, uint64_t last,
                    struct bl_record* out) {
    struct header header;
    uint32_t first_row;
    uint32_t count;
    uint32_t kept = 0;

    if (offset >= BL_PAYLOAD_BYTES ||
        !parse_header(page + offset, page + BL_PAYLOAD_BYTES, &header)) {
        return BL_ERROR_MALFORMED;
    }
    count = unpack_starts(&header, first, last, out, &first_row);
    unpack_rest(&header, first_row, count, out);
    for (uint32_t row = 0; row < count; row++) {
        if (!bl_record_valid(&out[row])) {
            return BL_ERROR_MALFORMED;
        }
        if (bl_record_reach(&out[row]) >= first) {
            if (kept != row) {
                out[kept] = out[row];
            }
            kept++;
        }
    }
    return (int)kept;
}
