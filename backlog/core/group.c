// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "group.h"

#include "vectors.h"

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
/* Up to this many rows are unpacked row by row, and more column by column. */
#define FEW_ROWS 8

static uint32_t packed_bytes(uint32_t count, uint32_t width) {
    return (count * width + 7) / 8;
}

static uint32_t mark_count(uint32_t rows) {
    return (rows + ROWS_PER_MARK - 1) / ROWS_PER_MARK;
}

static uint32_t base_bytes(uint64_t base) {
    return (bl_bit_width(base) + 7) / 8;
}

static struct bl_packing choose_packing(const uint64_t* values, uint32_t count) {
    struct bl_packing packing = {.base = values[0]};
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
                             struct bl_packing packing, struct bit_writer* writer) {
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

static void pack(const uint64_t* values, size_t count, struct bl_packing packing, uint8_t* out,
                 const uint8_t* out_end) {
    size_t done = bl_pack_vectors(values, count, packing, out, out_end);
    struct bit_writer writer = {.out = out + done / 8 * packing.width};

    done += pack_by(6, values + done, count - done, packing, &writer);
    done += pack_by(4, values + done, count - done, packing, &writer);
    done += pack_by(3, values + done, count - done, packing, &writer);
    done += pack_by(2, values + done, count - done, packing, &writer);
    done += pack_by(1, values + done, count - done, packing, &writer);
    /* What is left is a column of whole words. */
    for (; done < count; done++) {
        bl_store(out + 8 * done, (values[done] - packing.base) >> packing.shift);
    }
}

static uint8_t* write_header(uint32_t rows, const struct bl_packing* packings, uint8_t* out) {
    uint8_t* at = out + FIXED_HEADER_BYTES;

    *out++ = (uint8_t)rows;
    for (int column = 0; column < PACKED_COLUMNS; column++) {
        const struct bl_packing packing = packings[column];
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
static uint32_t rows_that_fit(const struct bl_packing* packings, uint32_t rows, uint32_t room) {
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
    struct bl_packing packings[PACKED_COLUMNS];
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
                               ? (struct bl_packing){.base = group->values[column][0]}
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
            pack(values[column], count, packings[column], at, out + room);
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

/* The header's arithmetic is done on four columns at once, each in 16 bits of a word. */
#define LANE_WORDS 3
#define LANES(value) (0x0001000100010001ULL * (value))

struct header {
    const uint8_t* at;
    const uint8_t* page_end;
    uint32_t rows;
    uint8_t widths[8 * LANE_WORDS];
    uint8_t base_offsets[8 * LANE_WORDS];
    uint8_t bits_offsets[8 * LANE_WORDS];
};

static uint32_t lane(const uint8_t* lanes, int index) {
    uint16_t value;

    __builtin_memcpy(&value, lanes + 2 * index, sizeof(value));
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap16(value) : value;
}

#define MASK(bits) ((1ULL << (bits)) - 1)
#define MASKS_4(bits) MASK(bits), MASK((bits) + 1), MASK((bits) + 2), MASK((bits) + 3)
#define MASKS_16(bits) MASKS_4(bits), MASKS_4((bits) + 4), MASKS_4((bits) + 8), MASKS_4((bits) + 12)

static const uint64_t low_bits[65] = {MASKS_16(0), MASKS_16(16), MASKS_16(32), MASKS_16(48), ~0ULL};

static struct packed_column column_of(const struct header* header, int index) {
    const uint32_t code = lane(header->at + 1, index);
    const struct packed_column column = {
        .bits = header->at + lane(header->bits_offsets, index),
        .base = bl_load(header->at + lane(header->base_offsets, index)) &
                low_bits[(size_t)(code >> 12) * 8],
        .mask = low_bits[lane(header->widths, index)],
        .width = lane(header->widths, index),
        .shift = code >> 6 & 63,
    };

    return column;
}

static uint64_t unpack_at(const struct packed_column* column, size_t bit) {
    return column->base +
           ((bl_load(column->bits + bit / 8) >> bit % 8 & column->mask) << column->shift);
}

static uint64_t unpack(const struct packed_column* column, size_t row) {
    return unpack_at(column, row * column->width);
}

/* Lays items of these sizes end to end from `used` on, and returns where they end. */
static uint64_t lay_out(const uint64_t* sizes, uint64_t used, uint8_t* offsets) {
    for (size_t word = 0; word < LANE_WORDS; word++) {
        const uint64_t ends = LANES(sizes[word] + used);

        bl_store(offsets + 8 * word, ends - sizes[word]);
        used = ends >> 48;
    }
    return used;
}

/* A word can be loaded from any byte of a page's payload, and from its end. */
static bool parse_header(const uint8_t* page, uint32_t offset, struct header* header) {
    uint64_t base_sizes[LANE_WORDS];
    uint64_t bits_sizes[LANE_WORDS];
    uint64_t impossible = 0;
    uint64_t used;

    if (offset > BL_PAYLOAD_BYTES - FIXED_HEADER_BYTES || page[offset] - 1U >= BL_GROUP_RECORDS) {
        return false;
    }
    header->at = page + offset;
    header->page_end = page + BL_PAGE_BYTES;
    header->rows = page[offset];
    for (size_t word = 0; word < LANE_WORDS; word++) {
        const bool has_marks = word == MARKS / 4;
        const uint64_t codes = bl_load(header->at + 1 + 8 * word) & (has_marks ? MASK(48) : ~0ULL);
        const uint64_t coded = codes & LANES(63);
        const uint64_t whole = (coded + LANES(64 - WHOLE_WORD_CODE)) & LANES(64);
        const uint64_t widths = coded + (whole >> 6);
        const uint64_t marks = has_marks ? widths & ~MASK(32) : 0;
        const uint64_t bits = (widths - marks) * header->rows + marks * mark_count(header->rows);

        base_sizes[word] = codes >> 12 & LANES(15);
        bits_sizes[word] = (bits + LANES(7)) >> 3 & LANES(0x1fff);
        impossible |= ((coded + LANES(63 - PACKED_BITS_MAX)) & LANES(64)) ^ whole;
        impossible |= (base_sizes[word] + LANES(15 - 8)) & LANES(16);
        bl_store(header->widths + 8 * word, widths);
    }
    used = lay_out(base_sizes, FIXED_HEADER_BYTES, header->base_offsets);
    used = lay_out(bits_sizes, used, header->bits_offsets);
    /* Loading a lane is one instruction, where taking it from a register would be three. */
    __asm__("" : "+m"(*header));
    return !impossible && used <= BL_PAYLOAD_BYTES - offset;
}

/* No row that starts below this can reach `address`. */
static uint64_t lowest_reaching(const struct header* header, uint64_t address) {
    const struct packed_column lengths = column_of(header, BL_LENGTH);
    const uint64_t longest = lengths.base + (lengths.mask << lengths.shift);
    const bool bounded = lengths.width + lengths.shift < 64 && longest >= lengths.base;

    return bounded && longest <= address ? address - longest + 1 : 0;
}

/* How many marks after the first lie below `lowest`. */
static uint32_t marks_below(const struct packed_column* marks, uint32_t count, uint64_t lowest) {
    uint32_t mark = 0;

    for (uint32_t later = 1; later < count; later++) {
        mark += unpack(marks, later) < lowest;
    }
    return mark;
}

/* Does the work of unpack_starts() with no branch on the data, if at most four rows may overlap. */
static bool unpack_near_starts(const struct packed_column* gaps, const uint8_t* page_end,
                               uint32_t rows, uint64_t start, uint64_t lowest, uint64_t last,
                               struct bl_record* out, uint32_t* row, uint32_t* count) {
    const struct bl_packing packing = {gaps->base, gaps->width, gaps->shift};
    const uint32_t left = rows - *row;
    struct bl_sums sums;
    uint32_t first;

    if (start > last || (start | last) >> 63 || gaps->shift > 32 ||
        !bl_sum_vectors(gaps->bits + *row / 8 * gaps->width, page_end, packing,
                        lowest > start ? ((lowest - start - 1) >> gaps->shift) + 1 : 0,
                        ((last - start) >> gaps->shift) + 1, &sums)) {
        return false;
    }
    first = (uint32_t)bl_min(sums.below_low, left);
    *count = (uint32_t)bl_min(sums.below_end, left) - first;
    if (*count > 4 || first + 4 >= BL_SUMS) {
        return false;
    }
    for (uint32_t index = 0; index < 4; index++) {
        out[index].start = start + ((uint64_t)sums.values[first + index] << gaps->shift);
    }
    *row += first;
    return true;
}

/*
 * Fills in the starts of the rows that may overlap [first, last]. Those are consecutive: returns
 * their number, and the first of them in `first_row`. Returns BL_ERROR_MALFORMED if they descend or
 * belie a mark: a scan goes by the gaps and a lookup by the marks, so they must tell the same. The
 * shortcut for a few near rows does not check that.
 */
static int unpack_starts(const struct header* header, uint64_t first, uint64_t last,
                         struct bl_record* out, uint32_t* first_row) {
    const struct packed_column gaps = column_of(header, BL_START);
    const struct packed_column marks = column_of(header, MARKS);
    const uint64_t lowest = lowest_reaching(header, first);
    const uint32_t rows = header->rows;
    const uint32_t mark = rows == BL_GROUP_RECORDS ? marks_below(&marks, MARKS_MAX, lowest)
                                                   : marks_below(&marks, mark_count(rows), lowest);
    uint32_t row = mark * ROWS_PER_MARK;
    size_t bit = (size_t)row * gaps.width;
    uint64_t start = unpack(&marks, mark);
    uint64_t previous = 0;
    uint32_t count = 0;

    *first_row = row;
    if (unpack_near_starts(&gaps, header->page_end, rows, start, lowest, last, out, first_row,
                           &count)) {
        return (int)count;
    }
    count = 0;
    for (; start < lowest && row < rows; row++) {
        start += unpack_at(&gaps, bit += gaps.width);
    }
    *first_row = row;
    for (; start <= last && row < rows; row++) {
        if (start < previous) {
            return BL_ERROR_MALFORMED;
        }
        out[count++].start = previous = start;
        start += unpack_at(&gaps, bit += gaps.width);
    }
    for (uint32_t later = mark_count(*first_row); later < mark_count(row); later++) {
        if (unpack(&marks, later) != out[later * ROWS_PER_MARK - *first_row].start) {
            return BL_ERROR_MALFORMED;
        }
    }
    return (int)count;
}

/* Two rows at a time, so that most lookups go round once. The second may be one too many. */
static void unpack_few(const struct header* header, size_t first_row, size_t count,
                       struct bl_record* out) {
    for (size_t row = first_row; row < first_row + count; row += 2, out += 2) {
        size_t pair = row;

        /* Or gcc prepares for many rounds, at three times the cost of one. */
        __asm__ volatile("" : "+r"(pair) : : "memory");
#pragma GCC unroll 9
        for (int index = BL_START + 1; index < BL_COLUMNS; index++) {
            const struct packed_column column = column_of(header, index);

            out[0].column[index] = column.width ? unpack(&column, pair) : column.base;
            out[1].column[index] = column.width ? unpack(&column, pair + 1) : column.base;
        }
    }
}

static void unpack_many(const struct header* header, size_t first_row, size_t count,
                        struct bl_record* out) {
    for (int index = BL_START + 1; index < BL_COLUMNS; index++) {
        const struct packed_column column = column_of(header, index);

        if (column.width == 0) {
#pragma GCC unroll 4
            for (size_t row = 0; row < count; row++) {
                out[row].column[index] = column.base;
            }
        } else {
#pragma GCC unroll 4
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
    int count;
    int kept = 0;

    if (!parse_header(page, offset, &header)) {
        return BL_ERROR_MALFORMED;
    }
    count = unpack_starts(&header, first, last, out, &first_row);
    if (count <= 0) {
        return count;
    }
    if (count <= FEW_ROWS) {
        unpack_few(&header, first_row, (size_t)count, out);
    } else {
        unpack_many(&header, first_row, (size_t)count, out);
    }
    for (int row = 0; row < count; row++) {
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
    return kept;
}

static void unpack_column(const struct packed_column* column, const uint8_t* page_end, size_t rows,
                          uint64_t* out) {
    const struct bl_packing packing = {column->base, column->width, column->shift};

    for (size_t row = bl_unpack_vectors(column->bits, page_end, rows, packing, out); row < rows;
         row++) {
        out[row] = unpack(column, row);
    }
}

/* Turns gaps into starts. Returns false where bl_group_decode() would fail. */
static bool sum_gaps(const struct header* header, struct bl_columns* out) {
    const struct packed_column marks = column_of(header, MARKS);
    const size_t rows = header->rows;
    uint64_t* starts = out->values[BL_START];
    uint64_t start = starts[0] = unpack(&marks, 0);
    uint64_t wrong = 0;

#pragma GCC unroll 8
    for (size_t row = 1; row < rows; row++) {
        starts[row] = start += starts[row];
    }
    for (size_t mark = 1; mark < mark_count(header->rows); mark++) {
        wrong |= unpack(&marks, mark) ^ starts[mark * ROWS_PER_MARK];
    }
    for (size_t row = 1; row < rows; row++) {
        wrong |= starts[row] < starts[row - 1];
    }
    for (size_t row = 0; row < rows; row++) {
        wrong |= starts[row] + out->values[BL_LENGTH][row] <= starts[row];
        wrong |= (out->values[BL_FROM][row] | out->values[BL_TO][row]) == 0;
    }
    return !wrong;
}

BL_HOT int bl_group_unpack(const uint8_t* page, uint32_t offset, struct bl_columns* out) {
    struct header header;

    if (!parse_header(page, offset, &header)) {
        return BL_ERROR_MALFORMED;
    }
    for (int index = 0; index < BL_COLUMNS; index++) {
        const struct packed_column column = column_of(&header, index);
        uint64_t* values = out->values[index];

        if (column.width != 0 || index == BL_START) {
            unpack_column(&column, header.page_end, header.rows, values);
            out->constant &= ~(1U << index);
        } else if (!(out->constant >> index & 1) || values[0] != column.base) {
            for (size_t row = 0; row < BL_GROUP_RECORDS; row++) {
                values[row] = column.base;
            }
            out->constant |= 1U << index;
        }
    }
    return sum_gaps(&header, out) ? (int)header.rows : BL_ERROR_MALFORMED;
}
