// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lines.h"

#include "bits.h"
#include "tuples.h"

/* Far from overflow, however many lines follow. */
#define NUMBER_MAX (~(uint64_t)0 >> 1)

#define PLACE(array, ...)                                                  \
    bl_tuples_before((array).items, (array).count, sizeof(*(array).items), \
                     (const uint64_t[]){__VA_ARGS__},                      \
                     sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

#define COPY(to, from)                \
    ((from).count == 0 ||             \
     (BL_RESERVE(to, (from).count) && \
      ((to).count = (from).count,     \
       __builtin_memcpy((to).items, (from).items, (from).count * sizeof(*(from).items)))))

void bl_lines_release(struct bl_lines* lines) {
    bl_release(lines->lines.items);
    bl_release(lines->versions.items);
    bl_release(lines->names.items);
    *lines = (struct bl_lines){0};
}

int bl_lines_copy(struct bl_lines* to, const struct bl_lines* from) {
    if (!COPY(to->lines, from->lines) || !COPY(to->versions, from->versions) ||
        !COPY(to->names, from->names)) {
        bl_lines_release(to);
        return BL_ERROR_MEMORY;
    }
    to->last_number = from->last_number;
    to->holders = from->holders;
    to->drops = from->drops;
    return 0;
}

static struct bl_line* find_line(const struct bl_lines* lines, uint64_t number) {
    const size_t place = PLACE(lines->lines, number);

    return place < lines->lines.count && lines->lines.items[place].number == number
               ? &lines->lines.items[place]
               : NULL;
}

static struct bl_version* find_version(const struct bl_lines* lines, uint64_t number,
                                       uint64_t checkpoint) {
    const size_t place = PLACE(lines->versions, number, checkpoint);
    struct bl_version* found = place < lines->versions.count ? &lines->versions.items[place] : NULL;

    return found && found->line == number && found->checkpoint == checkpoint ? found : NULL;
}

const struct bl_line* bl_line_numbered(const struct bl_lines* lines, uint64_t number) {
    return find_line(lines, number);
}

const struct bl_line* bl_line_named(const struct bl_lines* lines, uint64_t id) {
    const size_t end = PLACE(lines->names, id, BL_HEAD);

    return end > 0 && lines->names.items[end - 1].id == id
               ? find_line(lines, lines->names.items[end - 1].number)
               : NULL;
}

const struct bl_version* bl_line_version(const struct bl_lines* lines, uint64_t number,
                                         uint64_t checkpoint) {
    return find_version(lines, number, checkpoint);
}

/* There is room for one more. */
static struct bl_version* find_or_add_version(struct bl_lines* lines, uint64_t number,
                                              uint64_t checkpoint) {
    const size_t place = PLACE(lines->versions, number, checkpoint);

    if (!find_version(lines, number, checkpoint)) {
        BL_OPEN_GAP(lines->versions, place);
        lines->versions.items[place] =
            (struct bl_version){.line = number, .checkpoint = checkpoint};
        find_line(lines, number)->versions++;
    }
    return &lines->versions.items[place];
}

int bl_lines_start(struct bl_lines* lines, uint64_t id, uint64_t parent, uint64_t parent_version) {
    const size_t place = PLACE(lines->names, id, BL_HEAD);

    if (!BL_RESERVE(lines->lines, lines->lines.count + 1) ||
        !BL_RESERVE(lines->names, lines->names.count + 1) ||
        !BL_RESERVE(lines->versions, lines->versions.count + 1)) {
        return BL_ERROR_MEMORY;
    }
    if (parent) {
        find_or_add_version(lines, parent, parent_version)->clones++;
    }
    lines->lines.items[lines->lines.count++] = (struct bl_line){
        .number = ++lines->last_number,
        .id = id,
        .parent = parent,
        .parent_version = parent_version,
        .has_head = true,
    };
    BL_OPEN_GAP(lines->names, place);
    lines->names.items[place] = (struct bl_line_name){id, lines->last_number};
    lines->holders++;
    return 0;
}

int bl_lines_keep(struct bl_lines* lines, uint64_t number, uint64_t checkpoint) {
    if (!BL_RESERVE(lines->versions, lines->versions.count + 1)) {
        return BL_ERROR_MEMORY;
    }
    find_or_add_version(lines, number, checkpoint)->is_snapshot = true;
    find_line(lines, number)->snapshots++;
    lines->holders++;
    return 0;
}

/*
 * Removes the version, then its line, then the zombie that the line came from, and so on up, for as
 * long as nothing else needs them.
 */
static void reap(struct bl_lines* lines, struct bl_line* line, struct bl_version* version) {
    for (;;) {
        const struct bl_line gone = *line;
        size_t place;

        if (version && !version->is_snapshot && version->clones == 0) {
            place = (size_t)(version - lines->versions.items);
            BL_CLOSE_GAP(lines->versions, place);
            line->versions--;
        }
        if (line->has_head || line->versions > 0) {
            return;
        }
        place = (size_t)(line - lines->lines.items);
        BL_CLOSE_GAP(lines->lines, place);
        place = PLACE(lines->names, gone.id, gone.number);
        BL_CLOSE_GAP(lines->names, place);
        if (!gone.parent) {
            return;
        }
        line = find_line(lines, gone.parent);
        version = find_version(lines, gone.parent, gone.parent_version);
        version->clones--;
    }
}

void bl_lines_drop(struct bl_lines* lines, uint64_t number, uint64_t checkpoint) {
    struct bl_line* line = find_line(lines, number);
    struct bl_version* version = find_version(lines, number, checkpoint);

    if (version) {
        version->is_snapshot = false;
        line->snapshots--;
    } else {
        line->has_head = false;
    }
    lines->holders--;
    lines->drops++;
    reap(lines, line, version);
}

size_t bl_lines_bytes_max(const struct bl_lines* lines) {
    return (3 + 6 * lines->lines.count + 2 * lines->versions.count) * BL_VARINT_BYTES_MAX;
}

uint8_t* bl_lines_encode(const struct bl_lines* lines, uint8_t* out) {
    const struct bl_version* version = lines->versions.items;

    out = bl_store_varint(out, lines->last_number);
    out = bl_store_varint(out, lines->drops);
    out = bl_store_varint(out, lines->lines.count);
    for (size_t index = 0; index < lines->lines.count; index++) {
        const struct bl_line* line = &lines->lines.items[index];

        out = bl_store_varint(out, line->number);
        out = bl_store_varint(out, line->id);
        out = bl_store_varint(out, line->parent);
        out = bl_store_varint(out, line->parent_version);
        out = bl_store_varint(out, line->has_head);
        out = bl_store_varint(out, line->versions);
        for (uint32_t left = line->versions; left > 0; left--, version++) {
            out = bl_store_varint(out, version->checkpoint);
            out = bl_store_varint(out, version->is_snapshot);
        }
    }
    return out;
}

/* `at` becomes null at the first number that is cut short, and all after it read as 0. */
struct decoder {
    const uint8_t* at;
    const uint8_t* end;
};

static uint64_t next_number(struct decoder* in) {
    uint64_t value = 0;

    in->at = in->at ? bl_load_varint(in->at, in->end, &value) : NULL;
    return value;
}

static int decode_versions(struct bl_lines* lines, struct bl_line* line, struct decoder* in,
                           uint64_t last_checkpoint) {
    uint64_t previous = 0;

    for (uint64_t left = next_number(in); left > 0; left--) {
        struct bl_version version = {.line = line->number, .checkpoint = next_number(in)};

        version.is_snapshot = next_number(in) != 0;
        if (version.checkpoint <= previous || version.checkpoint > last_checkpoint ||
            version.checkpoint == BL_HEAD) {
            return BL_ERROR_MALFORMED;
        }
        if (!BL_RESERVE(lines->versions, lines->versions.count + 1)) {
            return BL_ERROR_MEMORY;
        }
        lines->versions.items[lines->versions.count++] = version;
        previous = version.checkpoint;
        line->versions++;
        line->snapshots += version.is_snapshot;
    }
    return 0;
}

static int decode_line(struct bl_lines* lines, struct decoder* in, uint64_t last_checkpoint) {
    const size_t count = lines->lines.count;
    struct bl_line line = {.number = next_number(in)};
    int error;

    line.id = next_number(in);
    line.parent = next_number(in);
    line.parent_version = next_number(in);
    line.has_head = next_number(in) != 0;
    if (line.number <= (count > 0 ? lines->lines.items[count - 1].number : 0) ||
        line.number > lines->last_number) {
        return BL_ERROR_MALFORMED;
    }
    if (line.parent) {
        struct bl_version* origin = find_version(lines, line.parent, line.parent_version);

        if (!origin) {
            return BL_ERROR_MALFORMED;
        }
        origin->clones++;
    }
    if (!BL_RESERVE(lines->lines, count + 1) || !BL_RESERVE(lines->names, count + 1)) {
        return BL_ERROR_MEMORY;
    }
    error = decode_versions(lines, &line, in, last_checkpoint);
    lines->lines.items[lines->lines.count++] = line;
    lines->names.items[lines->names.count++] = (struct bl_line_name){line.id, line.number};
    lines->holders += line.snapshots + line.has_head;
    return error;
}

/* Every leaf is a holder, and of the lines with one id only the latest has any. */
static bool is_tidy(const struct bl_lines* lines) {
    bool tidy = true;

    for (size_t index = 0; index < lines->lines.count; index++) {
        const struct bl_line* line = &lines->lines.items[index];

        tidy &= bl_line_holds(line) ? bl_line_named(lines, line->id) == line : line->versions > 0;
    }
    for (size_t index = 0; index < lines->versions.count; index++) {
        tidy &= lines->versions.items[index].is_snapshot || lines->versions.items[index].clones > 0;
    }
    return tidy;
}

int bl_lines_decode(struct bl_lines* lines, const uint8_t** at, const uint8_t* end,
                    uint64_t last_checkpoint) {
    struct decoder in = {*at, end};
    int error = 0;

    lines->last_number = next_number(&in);
    lines->drops = next_number(&in);
    for (uint64_t left = next_number(&in); left > 0 && !error; left--) {
        error = decode_line(lines, &in, last_checkpoint);
    }
    if (!error) {
        bl_tuples_sort((uint64_t*)lines->names.items, lines->names.count, 2);
        if (!in.at || lines->last_number > NUMBER_MAX || !is_tidy(lines)) {
            error = BL_ERROR_MALFORMED;
        }
    }
    if (error) {
        bl_lines_release(lines);
    } else {
        *at = in.at;
    }
    return error;
}
