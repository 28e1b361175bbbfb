// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "run_writer.h"

#include "bits.h"
#include "bloom.h"

static uint32_t room_bytes(const struct bl_run_writer* writer) {
    return BL_PAYLOAD_BYTES - writer->page_used_bytes;
}

static uint64_t position(const struct bl_run_writer* writer) {
    return writer->summary.pages * BL_PAGE_BYTES + writer->page_used_bytes;
}

static void end_page(struct bl_run_writer* writer) {
    __builtin_memset(writer->page + writer->page_used_bytes, 0, room_bytes(writer));
    bl_page_seal(writer->page, writer->summary.salt, writer->summary.pages);
    if (!writer->error && writer->sink(writer->context, writer->page) != 0) {
        writer->error = BL_ERROR_HOST;
    }
    writer->summary.pages++;
    writer->page_used_bytes = 0;
}

/* Writes a level's unfinished node, and returns the entry that stands for it. */
static struct bl_entry write_node(struct bl_run_writer* writer, struct bl_table_writer* table,
                                  uint32_t level) {
    const struct bl_entry* entries = table->entries[level];
    const uint32_t count = table->entry_counts[level];
    const uint32_t bytes = 1 + count * BL_ENTRY_BYTES;
    struct bl_entry node = {.first = entries[0].first};
    uint64_t earliest = 0;
    uint8_t* at;

    if (bytes > room_bytes(writer)) {
        end_page(writer);
    }
    node.position = position(writer);
    at = writer->page + writer->page_used_bytes;
    *at++ = (uint8_t)count;
    for (uint32_t index = 0; index < count; index++, at += BL_ENTRY_BYTES) {
        while (earliest < index && entries[earliest].reach < entries[index].first) {
            earliest++;
        }
        bl_store(at, entries[index].first);
        bl_store(at + 8, entries[index].reach);
        bl_store(at + 16, entries[index].position | earliest << BL_LINK_BITS);
        node.reach = bl_max(node.reach, entries[index].reach);
    }
    writer->page_used_bytes += bytes;
    table->entry_counts[level] = 0;
    return node;
}

/* A full node waits for one more entry before it is written, so that it can still be the root. */
static void add_entry(struct bl_run_writer* writer, struct bl_table_writer* table, uint32_t level,
                      struct bl_entry entry) {
    for (; level < BL_HEIGHT_MAX; level++) {
        struct bl_entry parent;

        if (table->entry_counts[level] < BL_NODE_ENTRIES) {
            table->entries[level][table->entry_counts[level]++] = entry;
            return;
        }
        parent = write_node(writer, table, level);
        table->entries[level][table->entry_counts[level]++] = entry;
        entry = parent;
    }
    writer->error = BL_ERROR_MALFORMED;
}

/* Hashes the group's cells if all its extents have one length and one cell, as blocks do. */
static bool hash_blocks(struct bl_run_writer* writer, const struct bl_group* group) {
    const uint64_t* starts = group->values[BL_START];
    const uint64_t length = group->values[BL_LENGTH][0];
    const uint32_t shift = bl_bloom_shift(length);
    const size_t rows = group->count;
    uint64_t crossing = 0;

    if (!(group->constant >> BL_LENGTH & 1)) {
        return false;
    }
    for (size_t row = 0; row < rows; row++) {
        writer->bloom_keys.hashes[row] = bl_bloom_hash(starts[row] >> shift, shift);
        crossing |= starts[row] ^ (starts[row] + length - 1);
    }
    writer->summary.bloom_shifts |= 1ULL << shift;
    return crossing >> shift == 0;
}

/* Hashes each extent's first and last cell, even if they are one. Returns the number of hashes. */
static size_t hash_extents(struct bl_run_writer* writer, struct bl_group* group) {
    const uint64_t* starts = group->values[BL_START];
    uint64_t* lengths = group->values[BL_LENGTH];
    uint64_t* __restrict cell_shifts = group->gaps;
    uint32_t* __restrict hashes = writer->bloom_keys.hashes;
    const size_t rows = group->count;
    uint64_t shifts = 0;

    for (size_t row = 1; (group->constant >> BL_LENGTH & 1) && row < rows; row++) {
        lengths[row] = lengths[0];
    }
    for (size_t row = 0; row < rows; row++) {
        cell_shifts[row] = bl_bloom_shift(lengths[row]);
        shifts |= 1ULL << cell_shifts[row];
    }
    for (size_t row = 0; row < rows; row++) {
        const uint64_t shift = cell_shifts[row];

        hashes[row] = bl_bloom_hash(starts[row] >> shift, (uint32_t)shift);
        hashes[rows + row] =
            bl_bloom_hash((starts[row] + lengths[row] - 1) >> shift, (uint32_t)shift);
    }
    writer->summary.bloom_shifts |= shifts;
    return 2 * rows;
}

static inline void set_some(const struct bl_bloom_keys* keys, size_t first, size_t count,
                            uint64_t* bloom, uint64_t words) {
    uint32_t places[BL_STRIDE];

    for (size_t key = 0; key < count; key++) {
        places[key] = bl_bloom_word(keys->hashes[first + key], words);
    }
    for (size_t key = 0; key < count; key++) {
        bloom[places[key]] |= keys->masks[first + key];
    }
}

/* Each step is a loop of its own: the first two suit vector instructions, and the last waits. */
static void add_to_bloom(struct bl_run_writer* writer, enum bl_table table) {
    struct bl_group* group = &writer->tables[table].group;
    const size_t count = hash_blocks(writer, group) ? group->count : hash_extents(writer, group);
    const size_t whole = count - count % BL_STRIDE;
    const uint64_t words = writer->summary.bloom_words;
    struct bl_bloom_keys* keys = &writer->bloom_keys;
    uint64_t* bloom = writer->bloom;

    for (size_t key = 0; key < count; key++) {
        keys->masks[key] = bl_bloom_mask(keys->hashes[key], table);
    }
    for (size_t key = 0; key < whole; key += BL_STRIDE) {
        set_some(keys, key, BL_STRIDE, bloom, words);
    }
    set_some(keys, whole, count - whole, bloom, words);
}

static uint64_t reach_of_rows(const struct bl_group* group, uint32_t first_row, uint32_t rows) {
    const uint64_t* starts = group->values[BL_START];
    uint64_t end = 0;

    if (group->constant >> BL_LENGTH & 1) {
        return starts[first_row + rows - 1] + group->values[BL_LENGTH][0] - 1;
    }
    for (size_t row = first_row; row < first_row + rows; row++) {
        end = bl_max(end, starts[row] + group->values[BL_LENGTH][row]);
    }
    return end - 1;
}

static void find_constant_columns(struct bl_group* group) {
    const size_t rows = group->count;

    for (int column = BL_START + 1; column < BL_COLUMNS; column++) {
        const uint64_t* values = group->values[column];
        uint64_t differing = 0;

        if (!(group->constant >> column & 1) && values[0] == values[rows - 1]) {
            for (size_t row = 0; row < rows; row++) {
                differing |= values[row] ^ values[0];
            }
            group->constant |= (uint32_t)(differing == 0) << column;
        }
    }
}

/* Whether bl_record_valid() holds for each row. The starts ascend. */
static bool rows_valid(const struct bl_group* group) {
    const uint64_t* starts = group->values[BL_START];
    const uint64_t* lengths = group->values[BL_LENGTH];
    const uint64_t* from = group->values[BL_FROM];
    const uint64_t* to = group->values[BL_TO];
    const size_t rows = group->count;
    const bool one_from = group->constant >> BL_FROM & 1;
    const bool one_to = group->constant >> BL_TO & 1;
    uint64_t wrong = 0;

    if (group->constant >> BL_LENGTH & 1) {
        wrong = starts[rows - 1] + lengths[0] <= starts[rows - 1];
    } else {
        for (size_t row = 0; row < rows; row++) {
            wrong |= starts[row] + lengths[row] <= starts[row];
        }
    }
    if (!(one_from && from[0]) && !(one_to && to[0])) {
        for (size_t row = 0; row < rows; row++) {
            wrong |= ((one_from ? 0 : from[row]) | (one_to ? 0 : to[row])) == 0;
        }
    }
    return !wrong;
}

BL_HOT void bl_run_flush_group(struct bl_run_writer* writer, enum bl_table table) {
    struct bl_group* group = &writer->tables[table].group;

    if (group->count == 0) {
        return;
    }
    find_constant_columns(group);
    if (!rows_valid(group)) {
        writer->error = BL_ERROR_MALFORMED;
    }
    if (writer->summary.bloom_words) {
        add_to_bloom(writer, table);
    }
    for (uint32_t row = 0; row < group->count;) {
        struct bl_entry entry = {.first = group->values[BL_START][row]};
        uint32_t bytes;
        const uint32_t rows = bl_group_encode(group, row, writer->page + writer->page_used_bytes,
                                              room_bytes(writer), &bytes);

        if (rows == 0) {
            end_page(writer);
            continue;
        }
        entry.reach = reach_of_rows(group, row, rows);
        entry.position = position(writer);
        writer->page_used_bytes += bytes;
        add_entry(writer, &writer->tables[table], 0, entry);
        row += rows;
    }
    writer->summary.tables[table].records += group->count;
    group->count = 0;
    group->constant = 0;
}

static void finish_table(struct bl_run_writer* writer, enum bl_table table) {
    struct bl_table_writer* nodes = &writer->tables[table];
    struct bl_table_summary* summary = &writer->summary.tables[table];

    bl_run_flush_group(writer, table);
    for (uint32_t level = 0; level < BL_HEIGHT_MAX && nodes->entry_counts[level]; level++) {
        const struct bl_entry node = write_node(writer, nodes, level);

        if (level + 1 < BL_HEIGHT_MAX && nodes->entry_counts[level + 1]) {
            add_entry(writer, nodes, level + 1, node);
        } else {
            summary->root = node.position;
            summary->height = level + 1;
            summary->first = node.first;
            summary->reach = node.reach;
        }
    }
}

static void write_bloom(struct bl_run_writer* writer) {
    while (writer->page_used_bytes % 8) {
        writer->page[writer->page_used_bytes++] = 0;
    }
    for (uint64_t word = 0; word < writer->summary.bloom_words;) {
        const uint64_t* words = writer->bloom + word;
        uint8_t* at;
        size_t count;

        if (room_bytes(writer) == 0) {
            end_page(writer);
        }
        if (word == 0) {
            writer->summary.bloom_page = writer->summary.pages;
            writer->summary.bloom_skip = writer->page_used_bytes / 8;
        }
        at = writer->page + writer->page_used_bytes;
        count = bl_min(room_bytes(writer) / 8, writer->summary.bloom_words - word);
        for (size_t index = 0; index < count; index++) {
            bl_store(at + 8 * index, words[index]);
        }
        writer->page_used_bytes += (uint32_t)count * 8;
        word += count;
    }
}

void bl_run_begin(struct bl_run_writer* writer, uint64_t salt, uint64_t* bloom,
                  uint64_t bloom_words, bl_page_sink sink, void* context) {
    writer->summary = (struct bl_run_summary){
        .version = BL_FORMAT_VERSION,
        .salt = salt,
        .bloom_words = bloom_words,
    };
    for (int table = 0; table < BL_TABLES; table++) {
        writer->tables[table].group.count = 0;
        writer->tables[table].group.constant = 0;
        __builtin_memset(writer->tables[table].entry_counts, 0,
                         sizeof(writer->tables[table].entry_counts));
    }
    if (bloom_words) {
        __builtin_memset(bloom, 0, bloom_words * sizeof(*bloom));
    }
    writer->page_used_bytes = 0;
    writer->error = 0;
    writer->bloom = bloom;
    writer->sink = sink;
    writer->context = context;
}

int bl_run_finish(struct bl_run_writer* writer) {
    for (int table = 0; table < BL_TABLES; table++) {
        finish_table(writer, (enum bl_table)table);
    }
    if (position(writer) == 0) {
        writer->summary.bloom_words = 0;
    } else {
        write_bloom(writer);
        end_page(writer);
    }
    return writer->error;
}
