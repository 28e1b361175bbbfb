// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "run_reader.h"

#include "bits.h"
#include "group.h"

#define UNSEARCHED (~0U)

static const uint8_t* entry_at(const uint8_t* node, uint32_t index) {
    return node + 1 + (size_t)index * BL_ENTRY_BYTES;
}

static uint64_t entry_first(const uint8_t* node, uint32_t index) {
    return bl_load(entry_at(node, index));
}

static uint64_t entry_reach(const uint8_t* node, uint32_t index) {
    return bl_load(entry_at(node, index) + 8);
}

static uint64_t entry_position(const uint8_t* node, uint32_t index) {
    return bl_load(entry_at(node, index) + 16) & ((1ULL << BL_LINK_BITS) - 1);
}

static uint32_t entry_earliest(const uint8_t* node, uint32_t index) {
    return (uint32_t)(bl_load(entry_at(node, index) + 16) >> BL_LINK_BITS);
}

/* The last entry that starts at or before `address`, or else the first. Does not branch on data. */
static uint32_t find_entry(const uint8_t* node, uint64_t address) {
    uint32_t low = 0;

    for (uint32_t count = node[0]; count > 1; count -= count / 2) {
        low += entry_first(node, low + count / 2) <= address ? count / 2 : 0;
    }
    return low;
}

static bool node_possible(const uint8_t* node, uint32_t offset) {
    return node[0] != 0 && node[0] <= BL_NODE_ENTRIES &&
           offset + 1 + node[0] * BL_ENTRY_BYTES <= BL_PAYLOAD_BYTES;
}

static void search_node(const struct bl_cursor* cursor, const uint8_t* node,
                        struct bl_cursor_level* level) {
    uint32_t index = find_entry(node, cursor->first);

    level->next = entry_earliest(node, index);
    if (index + 1 < node[0] && entry_first(node, index + 1) <= cursor->last) {
        index = find_entry(node, cursor->last);
    }
    level->end = index + (entry_first(node, index) <= cursor->last);
}

/*
 * Steps to the level's next child that overlaps the range. Returns 1 with its position and that of
 * the last such child, 0 if there is none, or a bl_error.
 */
static int next_child(struct bl_cursor* cursor, struct bl_cursor_level* level, uint64_t* child,
                      uint64_t* last_child) {
    const uint64_t number = level->node / BL_PAGE_BYTES;
    const uint32_t offset = level->node % BL_PAGE_BYTES;
    const uint8_t* node;

    if (level->next >= level->end) {
        return 0;
    }
    node = cursor->run->source(cursor->run->context, number, number);
    if (!node) {
        return BL_ERROR_HOST;
    }
    node += offset;
    if (level->end == UNSEARCHED && level == &cursor->levels[cursor->height - 1]) {
        /* Only the lowest nodes are too many to stay in the processor's cache. */
        bl_prefetch(node, bl_min(BL_NODE_ENTRIES * BL_ENTRY_BYTES, BL_PAGE_BYTES - offset));
    }
    if (!node_possible(node, offset)) {
        return BL_ERROR_MALFORMED;
    }
    if (level->end == UNSEARCHED) {
        search_node(cursor, node, level);
    }
    while (level->next < level->end && entry_reach(node, level->next) < cursor->first) {
        level->next++;
    }
    if (level->next >= level->end) {
        return 0;
    }
    *child = entry_position(node, level->next++);
    if (*child < level->child_min || *child >= level->node) {
        return BL_ERROR_MALFORMED;
    }
    level->child_min = *child + 1;
    *last_child = *child;
    /* A long extent's group is followed by many that are not wanted. */
    if (level->next < level->end && entry_reach(node, level->next) >= cursor->first) {
        *last_child = bl_min(bl_max(entry_position(node, level->end - 1), *child), level->node);
    }
    return 1;
}

static void descend(struct bl_cursor* cursor, uint64_t node) {
    struct bl_cursor_level* level = &cursor->levels[cursor->depth++];

    level->node = node;
    level->next = 0;
    level->end = UNSEARCHED;
}

bool bl_cursor_open(struct bl_cursor* cursor, const struct bl_run* run, enum bl_table table,
                    uint64_t first, uint64_t last) {
    const struct bl_table_summary* summary = &run->summary->tables[table];

    cursor->depth = 0;
    if (summary->records == 0 || summary->first > last || summary->reach < first) {
        return false;
    }
    cursor->run = run;
    cursor->first = first;
    cursor->last = last;
    cursor->height = (uint32_t)summary->height;
    for (uint32_t depth = 0; depth < BL_HEIGHT_MAX; depth++) {
        cursor->levels[depth].child_min = 0;
    }
    descend(cursor, summary->root);
    return true;
}

BL_HOT int bl_cursor_next_group(struct bl_cursor* cursor, const uint8_t** page,
                                uint64_t* position) {
    while (cursor->depth > 0) {
        uint64_t child;
        uint64_t last_child;
        int result = next_child(cursor, &cursor->levels[cursor->depth - 1], &child, &last_child);

        if (result < 0) {
            return result;
        }
        if (result == 0) {
            cursor->depth--;
            continue;
        }
        if (cursor->depth < cursor->height) {
            descend(cursor, child);
            continue;
        }
        *page = cursor->run->source(cursor->run->context, child / BL_PAGE_BYTES,
                                    last_child / BL_PAGE_BYTES);
        *position = child;
        return *page ? 1 : BL_ERROR_HOST;
    }
    return 0;
}

int bl_cursor_next(struct bl_cursor* cursor, struct bl_record* out) {
    const uint8_t* page;
    uint64_t position;
    int result;

    while ((result = bl_cursor_next_group(cursor, &page, &position)) > 0) {
        const uint32_t offset = position % BL_PAGE_BYTES;

        bl_prefetch(page + bl_min(offset, BL_PAGE_BYTES - BL_USUAL_GROUP_BYTES),
                    BL_USUAL_GROUP_BYTES);
        result = bl_group_decode(page, offset, cursor->first, cursor->last, out);
        if (result != 0) {
            break;
        }
    }
    return result;
}

int bl_node_decode(const uint8_t* page, uint64_t position, struct bl_entry* out) {
    const uint8_t* node = page + position % BL_PAGE_BYTES;

    if (!node_possible(node, position % BL_PAGE_BYTES)) {
        return BL_ERROR_MALFORMED;
    }
    for (uint32_t index = 0; index < node[0]; index++) {
        out[index] = (struct bl_entry){entry_first(node, index), entry_reach(node, index),
                                       entry_position(node, index)};
        if (out[index].position >= position ||
            (index > 0 && out[index].position <= out[index - 1].position)) {
            return BL_ERROR_MALFORMED;
        }
    }
    return node[0];
}

int64_t bl_groups_before(const struct bl_run* run, enum bl_table table, uint64_t address) {
    uint64_t position = run->summary->tables[table].root;
    int64_t groups = 0;

    for (uint64_t depth = 0; depth < run->summary->tables[table].height; depth++) {
        const uint64_t number = position / BL_PAGE_BYTES;
        const uint8_t* node = run->source(run->context, number, number);
        uint32_t index;

        if (!node) {
            return BL_ERROR_HOST;
        }
        node += position % BL_PAGE_BYTES;
        if (!node_possible(node, position % BL_PAGE_BYTES)) {
            return BL_ERROR_MALFORMED;
        }
        index = find_entry(node, address);
        if (entry_position(node, index) >= position) {
            return BL_ERROR_MALFORMED;
        }
        position = entry_position(node, index);
        /* Only the last node of a level is not full. */
        groups = groups * BL_NODE_ENTRIES + index;
    }
    return groups;
}
