// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "group.h"

#include "bits.h"

/* A wider value could straddle nine bytes, so it is stored as a whole, aligned word. */
#define PACKED_BITS_MAX 56
#define HEADER_BYTES_MAX (1 + BL_VARINT_BYTES_MAX + BL_COLUMNS * (2 + BL_VARINT_BYTES_MAX))
#define ROWS_WORTH_A_HEADER 16
#define USUAL_GROUP_BYTES 768

struct packing {
    uint64_t base;
    uint32_t width;
    uint32_t shift;
};

static uint32_t packed_bytes(uint32_t rows, uint32_t width) {
    return (rows * width + 7) / 8;
}

/* The start column holds gaps, so its first row has no value. */
static uint64_t value_at(const struct bl_record* rows, uint32_t row, int column) {
    return column == BL_START ? rows[row].start - rows[row - 1].start : rows[row].column[column];
}

/* The first value that the column has. */
static uint64_t first_value(const struct bl_record* rows, uint32_t count, int column) {
    if (column != BL_START) {
        return rows[0].column[column];
    }
    return count > 1 ? value_at(rows, 1, column) : 0;
}

/* Finds the bits in which each column varies. It goes by rows, which suits vector instructions. */
static void find_varying_bits(const struct bl_record* rows, uint32_t count, uint64_t* varying) {
    for (int column = 0; column < BL_COLUMNS; column++) {
        varying[column] = 0;
    }
    for (uint32_t row = 1; row < count; row++) {
        for (int column = 0; column < BL_COLUMNS; column++) {
            varying[column] |= rows[row].column[column] ^ rows[0].column[column];
        }
    }
}

static struct packing choose_packing(const struct bl_record* rows, uint32_t count, int column,
                                     uint64_t varying) {
    struct packing packing = {.base = first_value(rows, count, column)};
    uint64_t high = packing.base;

    if (varying == 0) {
        return packing;
    }
    for (uint32_t row = 1; row < count; row++) {
        packing.base = bl_min(packing.base, value_at(rows, row, column));
        high = bl_max(high, value_at(rows, row, column));
    }
    packing.shift = bl_trailing_zeros(varying);
    packing.width = bl_bit_width((high - packing.base) >> packing.shift);
    if (packing.width > PACKED_BITS_MAX) {
        packing.width = 64;
    }
    return packing;
}

/* The start column's first value is never read, so it is stored as zero bits. */
static void pack(const struct bl_record* rows, uint32_t count, int column, struct packing packing,
                 uint8_t* out) {
    uint64_t pending =
        column == BL_START ? 0 : (rows[0].column[column] - packing.base) >> packing.shift;
    uint32_t pending_bits = packing.width;

    for (uint32_t row = 1; row < count; row++) {
        const uint32_t whole_bits = pending_bits & ~7U;

        bl_store(out, pending);
        out += whole_bits / 8;
        /* A whole word can be pending only in a column of whole words. */
        pending = packing.width == 64 ? 0 : pending >> whole_bits;
        pending_bits -= whole_bits;
        pending |= (value_at(rows, row, column) - packing.base) >> packing.shift << pending_bits;
        pending_bits += packing.width;
    }
    bl_store(out, pending);
}

BL_HOT uint32_t bl_group_encode(const struct bl_record* rows, uint32_t waiting, uint8_t* out,
                                uint32_t room, uint32_t* bytes) {
    struct packing packings[BL_COLUMNS];
    uint64_t varying[BL_COLUMNS];
    uint32_t count = waiting;
    uint32_t row_bits = 0;
    uint8_t* at;

    if (room < HEADER_BYTES_MAX + BL_COLUMNS) {
        return 0;
    }
    find_varying_bits(rows, count, varying);
    at = bl_store_varint(out + 1, rows[0].start);
    for (int column = 0; column < BL_COLUMNS; column++) {
        packings[column] = choose_packing(rows, count, column, varying[column]);
        row_bits += packings[column].width;
        *at++ = (uint8_t)packings[column].width;
        if (packings[column].width) {
            *at++ = (uint8_t)packings[column].shift;
        }
        at = bl_store_varint(at, packings[column].base);
    }
    if (row_bits) {
        /* Each column may round up by a byte. */
        count = (uint32_t)bl_min(count, (room - (uint32_t)(at - out) - BL_COLUMNS) * 8 / row_bits);
    }
    if (count < bl_min(waiting, ROWS_WORTH_A_HEADER)) {
        return 0;
    }
    out[0] = (uint8_t)count;
    for (int column = 0; column < BL_COLUMNS; column++) {
        if (packings[column].width) {
            pack(rows, count, column, packings[column], at);
            at += packed_bytes(count, packings[column].width);
        }
    }
    *bytes = (uint32_t)(at - out);
    return count;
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

BL_HOT int bl_group_decode(const uint8_t* page, uint32_t offset, uint64_t first, uint64_t last,
                           struct bl_record* out) {
    struct header header;
    uint32_t first_row;
    uint32_t count;
    uint32_t kept = 0;

    if (offset >= BL_PAYLOAD_BYTES) {
        return BL_ERROR_MALFORMED;
    }
    bl_prefetch(page + offset, bl_min(USUAL_GROUP_BYTES, BL_PAYLOAD_BYTES - offset));
    if (!parse_header(page + offset, page + BL_PAYLOAD_BYTES, &header)) {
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
