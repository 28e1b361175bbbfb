// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "group.h"

#include "bits.h"

/* The packed columns are a record's, with gaps for its start, and then the marks. */
#define MARKS BL_COLUMNS
#define PACKED_COLUMNS (BL_COLUMNS + 1)
#define ROWS_PER_MARK 16
#define MARKS_MAX (BL_GROUP_RECORDS / ROWS_PER_MARK)

/* A wider value could straddle nine bytes, so it is stored as a whole word. */
#define PACKED_BITS_MAX 56
#define WHOLE_WORD_CODE 63
#define FIXED_HEADER_BYTES (1 + 2 * PACKED_COLUMNS)
#define ROWS_WORTH_A_HEADER 16
#define USUAL_GROUP_BYTES 768

struct packing {
    uint64_t base;
    uint32_t width;
    uint32_t shift;
};

static uint32_t packed_bytes(uint32_t count, uint32_t width) {
    return (count * width + 7) / 8;
}

static uint32_t mark_count(uint32_t rows) {
    return (rows + ROWS_PER_MARK - 1) / ROWS_PER_MARK;
}

static uint32_t base_bytes(uint64_t base) {
    return (bl_bit_width(base) + 7) / 8;
}

static struct packing choose_packing(const uint64_t* values, uint32_t count) {
    struct packing packing = {.base = values[0]};
    const struct bl_spread spread = bl_spread_of(values, count);

    if (spread.differing) {
        packing.base = spread.low;
        packing.shift = bl_trailing_zeros(spread.differing);
        packing.width = bl_bit_width((spread.high - spread.low) >> packing.shift);
        if (packing.width > PACKED_BITS_MAX) {
            packing.width = 64;
        }
    }
    return packing;
}

struct bit_writer {
    uint8_t* out;
    uint64_t pending;
    uint32_t pending_bits;
};

/* `bits` is at most PACKED_BITS_MAX. */
static inline void put_bits(struct bit_writer* writer, uint64_t value, uint32_t bits) {
    writer->pending |= value << writer->pending_bits;
    writer->pending_bits += bits;
    bl_store(writer->out, writer->pending);
    writer->out += writer->pending_bits / 8;
    writer->pending >>= writer->pending_bits & ~7U;
    writer->pending_bits %= 8;
}

/*
 * Packs `step` values at a time, if that many fit in a word, and returns how many it took. Sums
 * wrap alike, so the bases come off the joined word in one subtraction.
 */
static inline size_t pack_by(uint32_t step, const uint64_t* values, size_t count,
                             struct packing packing, struct bit_writer* writer) {
    const uint32_t bits = step * packing.width;
    uint64_t bases = 0;
    size_t done = 0;

    if (bits > PACKED_BITS_MAX || (step > 1 && bits + packing.shift > 64)) {
        return 0;
    }
    for (uint32_t index = 0; index < step; index++) {
        bases = (bases << packing.width) + packing.base;
    }
    for (; done + step <= count; done += step) {
        uint64_t word = 0;

        for (uint32_t index = step; index-- > 0;) {
            word = (word << packing.width) + values[done + index];
        }
        put_bits(writer, (word - bases) >> packing.shift, bits);
    }
    return done;
}

static void pack(const uint64_t* values, size_t count, struct packing packing, uint8_t* out) {
    struct bit_writer writer = {.out = out};
    size_t done = pack_by(6, values, count, packing, &writer);

    done += pack_by(4, values + done, count - done, packing, &writer);
    done += pack_by(3, values + done, count - done, packing, &writer);
    done += pack_by(2, values + done, count - done, packing, &writer);
    done += pack_by(1, values + done, count - done, packing, &writer);
    /* What is left is a column of whole words. */
    for (; done < count; done++) {
        bl_store(out + 8 * done, (values[done] - packing.base) >> packing.shift);
    }
}

static uint8_t* write_header(uint32_t rows, const struct packing* packings, uint8_t* out) {
    uint8_t* at = out + FIXED_HEADER_BYTES;

    *out++ = (uint8_t)rows;
    for (int column = 0; column < PACKED_COLUMNS; column++) {
        const struct packing packing = packings[column];
        const uint32_t code = (uint32_t)bl_min(packing.width, WHOLE_WORD_CODE) |
                              packing.shift << 6 | base_bytes(packing.base) << 12;

        *out++ = (uint8_t)code;
        *out++ = (uint8_t)(code >> 8);
        bl_store(at, packing.base);
        at += base_bytes(packing.base);
    }
    return at;
}

/* How many rows fit with these packings. */
static uint32_t rows_that_fit(const struct packing* packings, uint32_t rows, uint32_t room) {
    /* Each column may round up by a byte. */
    uint32_t taken =
        FIXED_HEADER_BYTES + BL_COLUMNS + packed_bytes(mark_count(rows), packings[MARKS].width);
    uint32_t row_bits = 0;

    for (int column = 0; column < PACKED_COLUMNS; column++) {
        taken += base_bytes(packings[column].base);
        row_bits += column == MARKS ? 0 : packings[column].width;
    }
    if (taken > room) {
        return 0;
    }
    return rows * row_bits <= (room - taken) * 8 ? rows : (room - taken) * 8 / row_bits;
}

BL_HOT uint32_t bl_group_encode(struct bl_group* group, uint32_t first_row, uint8_t* out,
                                uint32_t room, uint32_t* bytes) {
    const uint64_t* starts = group->values[BL_START] + first_row;
    const uint32_t waiting = group->count - first_row;
    const uint64_t* values[PACKED_COLUMNS];
    struct packing packings[PACKED_COLUMNS];
    uint64_t marks[MARKS_MAX] = {0};
    uint32_t rows;
    uint8_t* at;

    for (size_t row = 1; row < waiting; row++) {
        group->gaps[row] = starts[row] - starts[row - 1];
    }
    /* The first gap is never read, so it must only not widen the column. */
    group->gaps[0] = waiting > 1 ? group->gaps[1] : 0;
    for (size_t mark = 0; mark < mark_count(waiting); mark++) {
        marks[mark] = starts[mark * ROWS_PER_MARK];
    }
    values[MARKS] = marks;
    packings[MARKS] = choose_packing(marks, mark_count(waiting));
    for (int column = 0; column < BL_COLUMNS; column++) {
        values[column] = column == BL_START ? group->gaps : group->values[column] + first_row;
        packings[column] = group->constant >> column & 1
                               ? (struct packing){.base = group->values[column][0]}
                               : choose_packing(values[column], waiting);
    }
    rows = rows_that_fit(packings, waiting, room);
    if (rows < bl_min(waiting, ROWS_WORTH_A_HEADER)) {
        return 0;
    }
    at = write_header(rows, packings, out);
    for (int column = 0; column < PACKED_COLUMNS; column++) {
        const uint32_t count = column == MARKS ? mark_count(rows) : rows;

        if (packings[column].width) {
            pack(values[column], count, packings[column], at);
            at += packed_bytes(count, packings[column].width);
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
    struct packed_column columns[PACKED_COLUMNS];
    uint32_t rows;
};

static uint64_t unpack(const struct packed_column* column, size_t row) {
    const size_t bit = row * column->width;

    return column->base +
           ((bl_load(column->bits + bit / 8) >> bit % 8 & column->mask) << column->shift);
}

/* `bits` is at most 64. */
static uint64_t low_bits(uint32_t bits) {
    return (1ULL << bits / 2 << (bits - bits / 2)) - 1;
}

/* `room` is what the page's payload has from `at` on. A word can be loaded from any of it. */
static bool parse_header(const uint8_t* at, uint32_t room, struct header* header) {
    uint32_t used = FIXED_HEADER_BYTES;

    header->rows = at[0];
    if (room < used || header->rows == 0 || header->rows > BL_GROUP_RECORDS) {
        return false;
    }
    for (int index = 0; index < PACKED_COLUMNS; index++) {
        struct packed_column* column = &header->columns[index];
        const uint32_t code = at[1 + 2 * index] | (uint32_t)at[2 + 2 * index] << 8;
        const uint32_t bytes = code >> 12;

        column->width = (code & 63) == WHOLE_WORD_CODE ? 64 : code & 63;
        if (bytes > 8 || used + bytes > room ||
            (column->width > PACKED_BITS_MAX && column->width != 64)) {
            return false;
        }
        column->shift = code >> 6 & 63;
        column->mask = low_bits(column->width);
        column->base = bl_load(at + used) & low_bits(8 * bytes);
        used += bytes;
    }
    for (int index = 0; index < PACKED_COLUMNS; index++) {
        struct packed_column* column = &header->columns[index];

        column->bits = at + bl_min(used, room);
        used +=
            packed_bytes(index == MARKS ? mark_count(header->rows) : header->rows, column->width);
    }
    return used <= room;
}

/* No row that starts below this can reach `address`. */
static uint64_t lowest_reaching(const struct header* header, uint64_t address) {
    const struct packed_column* lengths = &header->columns[BL_LENGTH];
    const uint64_t longest = lengths->base + (lengths->mask << lengths->shift);
    const bool bounded = lengths->width + lengths->shift < 64 && longest >= lengths->base;

    return bounded && longest <= address ? address - longest + 1 : 0;
}

/*
 * Fills in the starts of the rows that may overlap [first, last]. Those are consecutive: returns
 * their number, and the first of them in `first_row`.
 */
static uint32_t unpack_starts(const struct header* header, uint64_t first, uint64_t last,
                              struct bl_record* out, uint32_t* first_row) {
    const struct packed_column gaps = header->columns[BL_START];
    const struct packed_column marks = header->columns[MARKS];
    const uint64_t lowest = lowest_reaching(header, first);
    const uint32_t rows = header->rows;
    uint32_t mark = 0;
    uint32_t count = 0;
    uint32_t row;
    uint64_t start;

    for (uint32_t later = 1; later < mark_count(rows); later++) {
        mark += unpack(&marks, later) < lowest;
    }
    row = mark * ROWS_PER_MARK;
    start = unpack(&marks, mark);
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

/* A scan goes by the gaps and a lookup by the marks, so they must tell the same. */
static bool marks_agree(const struct header* header, uint32_t first_row, uint32_t count,
                        const struct bl_record* records) {
    bool agree = true;

    for (uint32_t mark = mark_count(first_row); mark < mark_count(first_row + count); mark++) {
        agree &= unpack(&header->columns[MARKS], mark) ==
                 records[mark * ROWS_PER_MARK - first_row].start;
    }
    return agree;
}

static void unpack_rest(const struct header* header, uint32_t first_row, uint32_t count,
                        struct bl_record* out) {
    for (int index = BL_START + 1; index < BL_COLUMNS; index++) {
        const struct packed_column column = header->columns[index];

        if (column.width == 0) {
            for (size_t row = 0; row < count; row++) {
                out[row].column[index] = column.base;
            }
        } else {
            for (size_t row = 0; row < count; row++) {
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
    uint64_t previous = 0;

    if (offset >= BL_PAYLOAD_BYTES) {
        return BL_ERROR_MALFORMED;
    }
    bl_prefetch(page + offset, bl_min(USUAL_GROUP_BYTES, BL_PAYLOAD_BYTES - offset));
    if (!parse_header(page + offset, BL_PAYLOAD_BYTES - offset, &header)) {
        return BL_ERROR_MALFORMED;
    }
    count = unpack_starts(&header, first, last, out, &first_row);
    if (!marks_agree(&header, first_row, count, out)) {
        return BL_ERROR_MALFORMED;
    }
    unpack_rest(&header, first_row, count, out);
    for (uint32_t row = 0; row < count; row++) {
        if (!bl_record_valid(&out[row]) || out[row].start < previous) {
            return BL_ERROR_MALFORMED;
        }
        previous = out[row].start;
        if (bl_record_reach(&out[row]) >= first) {
            if (kept != row) {
                out[kept] = out[row];
            }
            kept++;
        }
    }
    return (int)kept;
}
