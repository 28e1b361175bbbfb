// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "run_writer.h"

#include "bits.h"
#include "bloom.h"
#include "group.h"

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

static struct bl_bloom_key bloom_key(uint64_t cell, uint32_t shift, uint64_t words) {
    const uint64_t hash = bl_bloom_hash(cell, shift);

    return (struct bl_bloom_key){bl_bloom_word(hash, words), bl_bloom_mask(hash)};
}

static void set_bloom_bits(struct bl_run_writer* writer, uint32_t count) {
    uint64_t* bloom = writer->bloom;

    for (uint32_t key = 0; key < count; key++) {
        bloom[writer->bloom_keys[key].word] |= writer->bloom_keys[key].mask;
    }
}

/* Hashing and setting are separate loops, so that no hash waits for a word of the filter. */
static void add_to_bloom(struct bl_run_writer* writer, const struct bl_group* group) {
    const uint64_t words = writer->summary.bloom_words;
    const uint32_t rows = group->count;
    uint64_t length = 1;
    uint32_t shift = 0;
    uint64_t shifts = 0;
    uint32_t count = 0;

    for (uint32_t row = 0; row < rows; row++) {
        const struct bl_record* record = &group->rows[row];
        uint64_t cell;

        if (record->length != length) {
            length = record->length;
            shift = bl_bloom_shift(length);
        }
        shifts |= 1ULL << shift;
        cell = record->start >> shift;
        writer->bloom_keys[count++] = bloom_key(cell, shift, words);
        if (bl_record_reach(record) >> shift != cell) {
            writer->bloom_keys[count++] = bloom_key(cell + 1, shift, words);
        }
    }
    writer->summary.bloom_shifts |= shifts;
    set_bloom_bits(writer, count);
}

static uint64_t reach_of_rows(const struct bl_group* group, uint32_t first_row, uint32_t rows) {
    uint64_t end = 0;

    for (uint32_t row = first_row; row < first_row + rows; row++) {
        end = bl_max(end, group->rows[row].start + group->rows[row].length);
    }
    return end - 1;
}

BL_HOT void bl_run_flush_group(struct bl_run_writer* writer, enum bl_table table) {
    struct bl_group* group = &writer->tables[table].group;

    if (writer->summary.bloom_words) {
        add_to_bloom(writer, group);
    }
    for (uint32_t row = 0; row < group->count;) {
        struct bl_entry entry = {.first = group->rows[row].start};
        uint32_t bytes;
        const uint32_t rows =
            bl_group_encode(group->rows + row, group->count - row,
                            writer->page + writer->page_used_bytes, room_bytes(writer), &bytes);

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
    for (uint64_t word = 0; word < writer->summary.bloom_words; word++) {
        if (room_bytes(writer) == 0) {
            end_page(writer);
        }
        if (word == 0) {
            writer->summary.bloom_page = writer->summary.pages;
            writer->summary.bloom_skip = writer->page_used_bytes / 8;
        }
        bl_store(writer->page + writer->page_used_bytes, writer->bloom[word]);
        writer->page_used_bytes += 8;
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
