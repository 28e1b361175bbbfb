// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "write_store.h"

#include "bloom.h"
#include "sort.h"

size_t bl_flush_scratch_bytes(uint32_t count) {
    const size_t words = count + bl_sort_scratch_words(count) + bl_bloom_words(count);

    return BL_LINE_BYTES + sizeof(struct bl_run_writer) + words * sizeof(uint64_t);
}

/* 1 for a remove, and 0 for an add. */
static uint8_t* kinds_of(const struct bl_write_store* store) {
    return (uint8_t*)(store->memory + (size_t)store->capacity * BL_UPDATE_COLUMNS);
}

/* Widens the rows in place, from the last word down. */
void bl_write_store_vary(struct bl_write_store* store, int column) {
    uint64_t* rows = store->memory + store->capacity;
    const size_t words = store->row_words;

    if (store->varying >> column & 1) {
        return;
    }
    for (size_t row = store->count; row-- > 0;) {
        rows[row * (words + 1) + words] = store->constants[column];
        for (size_t word = words; word-- > 0;) {
            rows[row * (words + 1) + word] = rows[row * words + word];
        }
    }
    store->varying |= 1U << column;
    store->places[column] = (uint8_t)store->row_words++;
}

void bl_write_store_advance(struct bl_write_store* store, uint32_t count, bool removes) {
    __builtin_memset(kinds_of(store) + store->count, removes, count);
    store->count += count;
}

void bl_write_store_append(struct bl_write_store* store, const struct bl_record* record) {
    const uint32_t count = store->count;
    const uint64_t checkpoint = record->from | record->to;
    uint64_t* row;

#pragma GCC unroll 8
    for (int column = BL_START + 1; column < BL_UPDATE_COLUMNS; column++) {
        bl_write_store_expect(store, column,
                              column == BL_CHECKPOINT ? checkpoint : record->column[column]);
    }
    row = store->memory + store->capacity + (size_t)count * store->row_words;
    for (uint32_t left = store->varying; left; left &= left - 1) {
        const uint32_t column = bl_trailing_zeros(left);

        row[store->places[column]] = column == BL_CHECKPOINT ? checkpoint : record->column[column];
    }
    store->memory[count] = record->start;
    kinds_of(store)[count] = record->to != 0;
    store->count++;
}

void bl_write_store_read(const struct bl_write_store* store, uint32_t index,
                         struct bl_record* record) {
    const uint64_t checkpoint = bl_write_store_value(store, BL_CHECKPOINT, index);

    for (int column = 0; column < BL_CHECKPOINT; column++) {
        record->column[column] = bl_write_store_value(store, column, index);
    }
    record->from = kinds_of(store)[index] ? 0 : checkpoint;
    record->to = kinds_of(store)[index] ? checkpoint : 0;
}

/*
 * Takes out of the order each add and remove that are otherwise equal, in pairs. Returns how many
 * updates are left.
 */
static uint32_t prune(const struct bl_rows* rows, const uint8_t* kinds, uint64_t* order,
                      uint32_t count) {
    uint32_t kept = 0;

    /* What is kept of equal updates is all of one kind, so each meets only the last kept. */
    for (uint32_t rank = 0; rank < count; rank++) {
        const uint64_t word = order[rank];
        const uint64_t last = order[kept > 0 ? kept - 1 : 0];

        if (kept > 0 && (word ^ last) >> 32 == 0 &&
            kinds[(uint32_t)word] != kinds[(uint32_t)last] &&
            bl_rows_compare(rows, word, last) == 0) {
            kept--;
        } else {
            order[kept++] = word;
        }
    }
    return kept;
}

/* Adds and removes alternate at random, so this has no branch. Returns the number of removes. */
static inline size_t split_some(const uint8_t* kinds, const uint64_t* order, size_t count,
                                uint64_t* adds, uint64_t* removes) {
    uint8_t is_remove[BL_STRIDE];
    size_t remove_count = 0;

    for (size_t rank = 0; rank < count; rank++) {
        is_remove[rank] = kinds[(uint32_t)order[rank]];
    }
    for (size_t rank = 0; rank < count; rank++) {
        const uint64_t word = order[rank];

        adds[rank - remove_count] = word;
        removes[remove_count] = word;
        remove_count += is_remove[rank];
    }
    return remove_count;
}

/* Takes the removes out of the order, and returns their number. */
static uint32_t split_by_kind(const uint8_t* kinds, uint64_t* order, size_t count,
                              uint64_t* removes) {
    size_t rank = 0;
    size_t found = 0;

    for (; rank + BL_STRIDE <= count; rank += BL_STRIDE) {
        found += split_some(kinds, order + rank, BL_STRIDE, order + rank - found, removes + found);
    }
    found += split_some(kinds, order + rank, count - rank, order + rank - found, removes + found);
    return (uint32_t)found;
}

static void gather(const uint64_t* values, const uint64_t* offsets, size_t count, uint64_t* out) {
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++) {
        out[row] = values[offsets[row]];
    }
}

static void starts_from_keys(struct bl_keys keys, const uint64_t* order, size_t count,
                             uint64_t* out) {
    for (size_t row = 0; row < count; row++) {
        out[row] = keys.low + (order[row] >> 32 << keys.shift);
    }
}

BL_HOT static void write_table(struct bl_run_writer* writer, enum bl_table table,
                               const struct bl_write_store* store, struct bl_keys keys,
                               const uint64_t* order, uint32_t count) {
    struct bl_group* group = &writer->tables[table].group;
    const int set = table == BL_TABLE_FROM ? BL_FROM : BL_TO;
    const int unset = table == BL_TABLE_FROM ? BL_TO : BL_FROM;

    for (uint32_t done = 0; done < count; done += BL_GROUP_RECORDS) {
        group->count = (uint32_t)bl_min(count - done, BL_GROUP_RECORDS);
        group->values[unset][0] = 0;
        group->constant = 1U << unset;
        if (keys.exact) {
            starts_from_keys(keys, order + done, group->count, group->values[BL_START]);
        }
        for (size_t row = 0; !keys.exact && row < group->count; row++) {
            group->values[BL_START][row] = store->memory[(uint32_t)order[done + row]];
        }
        for (size_t row = 0, end = group->count, words = store->row_words; row < end; row++) {
            group->gaps[row] = (uint64_t)(uint32_t)order[done + row] * (uint32_t)words;
        }
        for (int column = BL_START + 1; column < BL_UPDATE_COLUMNS; column++) {
            const int target = column == BL_CHECKPOINT ? set : column;

            if (store->varying >> column & 1) {
                gather(bl_write_store_column(store, column), group->gaps, group->count,
                       group->values[target]);
            } else {
                group->values[target][0] = store->constants[column];
                group->constant |= 1U << target;
            }
        }
        bl_run_flush_group(writer, table);
    }
}

static struct bl_rows rows_of_store(const struct bl_write_store* store) {
    struct bl_rows rows = {store->memory, 1, store->memory + store->capacity, store->row_words, 0};

    for (int column = BL_UPDATE_COLUMNS - 1; column > BL_START; column--) {
        if (store->varying >> column & 1) {
            rows.places = rows.places << 4 | (store->places[column] + 1U);
        }
    }
    return rows;
}

int bl_write_store_flush(struct bl_write_store* store, void* scratch, uint64_t salt,
                         bl_page_sink sink, void* context, struct bl_run_summary* summary) {
    const struct bl_rows rows = rows_of_store(store);
    uint32_t count = store->count;
    struct bl_run_writer* writer =
        (struct bl_run_writer*)((uint8_t*)scratch + -(uintptr_t)scratch % BL_LINE_BYTES);
    uint64_t* order = (uint64_t*)(writer + 1);
    uint64_t* sort_scratch = order + count;
    uint64_t* bloom = sort_scratch + bl_sort_scratch_words(count);
    const struct bl_keys keys = bl_sort(&rows, count, order, sort_scratch);
    uint64_t* removes = sort_scratch;
    uint32_t remove_count;
    int error;

    if (keys.ties) {
        count = prune(&rows, kinds_of(store), order, count);
    }
    remove_count = split_by_kind(kinds_of(store), order, count, removes);
    bl_run_begin(writer, salt, bloom, bl_bloom_words(count), sink, context);
    write_table(writer, BL_TABLE_FROM, store, keys, order, count - remove_count);
    write_table(writer, BL_TABLE_TO, store, keys, removes, remove_count);
    error = bl_run_finish(writer);
    if (!error) {
        *summary = writer->summary;
        bl_write_store_clear(store);
    }
    return error;
}
