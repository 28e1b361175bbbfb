/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The table of lines and versions, which form a tree.
 *
 * A version stays while it is a snapshot or has clones; with clones alone it is a zombie. A line
 * stays while it has a head or a version. So every leaf of the tree is a holder, and the records of
 * a line that is not in the table matter to nobody.
 *
 * Records carry a line's number, which is never used again and is higher than its parent's. The
 * host's id for a line may be, once the line has neither a head nor a snapshot.
 */
#ifndef BL_LINES_H
#define BL_LINES_H

#include "memory.h"

/* In place of a version: the line as it is now. */
#define BL_HEAD (~(uint64_t)0)

struct bl_line {
    uint64_t number;
    uint64_t id;
    uint64_t parent; /* 0 for none. */
    uint64_t parent_version;
    uint32_t versions;
    uint32_t snapshots;
    bool has_head;
};

struct bl_version {
    uint64_t line;
    uint64_t checkpoint;
    uint32_t clones;
    bool is_snapshot;
};

struct bl_line_name {
    uint64_t id;
    uint64_t number;
};

/* Starts as all zeroes. Each array is sorted by its items' first words. */
struct bl_lines {
    BL_ARRAY(struct bl_line) lines;
    BL_ARRAY(struct bl_version) versions;
    BL_ARRAY(struct bl_line_name) names;
    uint64_t last_number; /* The host may raise it. */
    uint64_t holders;
    uint64_t drops; /* Of holders, ever. Only a drop makes compacted records purgeable. */
};

void bl_lines_release(struct bl_lines* lines);

/* `to` is all zeroes. Returns 0 or BL_ERROR_MEMORY. */
int bl_lines_copy(struct bl_lines* to, const struct bl_lines* from);

/* These return null if there is none. What they return is valid until the next change. */
const struct bl_line* bl_line_numbered(const struct bl_lines* lines, uint64_t number);
const struct bl_line* bl_line_named(const struct bl_lines* lines, uint64_t id); /* The latest. */
const struct bl_version* bl_line_version(const struct bl_lines* lines, uint64_t number,
                                         uint64_t checkpoint);

static inline bool bl_line_holds(const struct bl_line* line) {
    return line && (line->has_head || line->snapshots > 0);
}

/*
 * The changes. The host has checked that they fit the tree. They return 0, or BL_ERROR_MEMORY with
 * nothing changed.
 *
 * A new line takes the next number. Unless `parent` is 0, it is a clone of that line's version,
 * which becomes a zombie if it was not in the table.
 */
int bl_lines_start(struct bl_lines* lines, uint64_t id, uint64_t parent, uint64_t parent_version);
int bl_lines_keep(struct bl_lines* lines, uint64_t number, uint64_t checkpoint);
/* Drops a snapshot, or with BL_HEAD the head. */
void bl_lines_drop(struct bl_lines* lines, uint64_t number, uint64_t checkpoint);

/* docs/format/index.md gives the bytes. Returns the byte after them. */
size_t bl_lines_bytes_max(const struct bl_lines* lines);
uint8_t* bl_lines_encode(const struct bl_lines* lines, uint8_t* out);

/* Fills `lines`, which is all zeroes, and moves `*at` on. Returns 0 or a bl_error. */
int bl_lines_decode(struct bl_lines* lines, const uint8_t** at, const uint8_t* end,
                    uint64_t last_checkpoint);

#endif
