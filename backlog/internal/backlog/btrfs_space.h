/*
 * Where the space of a btrfs volume goes: plan.h's accounting, in terms of subvolumes and paths.
 *
 * Read this first
 *
 *   Purity    These calls only read. They need no quotas, no mount and no disk: a database that
 *             answers alone will do.
 *   Results   Each owns what it points to, and is freed by its own function, which accepts null.
 *             Its holder ids are good until the volume's handle is refreshed, compacted or closed.
 *   Branches  A branch is a subvolume that is no snapshot, which leads it, with its snapshots.
 *             Backups, and snapshots whose source is gone, are a branch led by the newest.
 *   Families  A family is the branches that took each other's place in rollbacks, led by the one
 *             in use. Both are named by the holder id of the leader.
 *   Paths     A path is one in a mount of the volume, or one from the volume's top level. It may
 *             go through the pattern of a series of snapshots: see btrfs_paths.h.
 *   Files     Files count their data extents, whole, and their inline data, each version once.
 */
#ifndef BACKLOG_BTRFS_SPACE_H
#define BACKLOG_BTRFS_SPACE_H

#include <backlog/btrfs.h>
#include <backlog/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- By kind ------------------------------------------------------------------------------- */

typedef enum backlog_btrfs_space_kind {
    BACKLOG_BTRFS_LIVE = 0, /* A file of a subvolume that is no snapshot can read it. */
    BACKLOG_BTRFS_SNAPSHOTS_ONLY = 1,
    BACKLOG_BTRFS_PINNED = 2,           /* In an extent in use, where nothing can read it. */
    BACKLOG_BTRFS_AWAITING_CLEANUP = 3, /* Only deleted subvolumes or unlinked files hold it. */
    BACKLOG_BTRFS_METADATA = 4,         /* With the small files that lie in tree blocks. */
    BACKLOG_BTRFS_SYSTEM = 5,
    BACKLOG_BTRFS_FREE_DATA = 6, /* Also in mixed groups. */
    BACKLOG_BTRFS_FREE_METADATA = 7,
    BACKLOG_BTRFS_UNALLOCATED = 8
} backlog_btrfs_space_kind;

typedef struct backlog_btrfs_portion {
    backlog_btrfs_space_kind kind;
    const char* profile; /* Null for what is unallocated, which has a device instead. */
    uint64_t device;
    uint64_t size;
    uint64_t raw_size;
    uint8_t known;
} backlog_btrfs_portion;

typedef struct backlog_btrfs_overview {
    /* By kind. If all are known, each byte of the devices is in exactly one. */
    const backlog_btrfs_portion* portions;
    size_t portion_count;
    uint64_t raw_size; /* Of all the devices. */
    /* The files' lengths without holes, for each subvolume that has them: what du adds up. */
    uint64_t mapped_live;
    uint64_t mapped_in_snapshots;
    const char* mount_point; /* Or null. */

    /* Set if the disk is at hand and at the index's commit. Only then are the rest known. */
    uint8_t knows_groups;
    uint8_t metadata_can_grow;
    uint64_t metadata_growth; /* What new groups would hold, if metadata took all that it can. */
    uint64_t writable;        /* The data that fits, if metadata takes no new group. */
} backlog_btrfs_overview;

backlog_status backlog_btrfs_take_overview(backlog_btrfs* volume,
                                           backlog_btrfs_overview** overview);

void backlog_btrfs_overview_free(backlog_btrfs_overview* overview);

/* ---- By subvolume -------------------------------------------------------------------------- */

/*
 * Measures data and metadata as qgroups count them, with raw sizes from each chunk's profile. Pass
 * the result to backlog_reclaim(), and free it with backlog_space_free().
 */
backlog_status backlog_btrfs_measure_space(backlog_btrfs* volume, backlog_space** space);

/* Fills `leaders`, which has a place for each holder id, with the leader of its family. */
backlog_status backlog_btrfs_find_families(backlog_btrfs* volume, uint32_t* leaders);

/* Sets to 1 the place in `marks`, by holder id, of each subvolume at or under a path. */
backlog_status backlog_btrfs_mark_subvolumes(backlog_btrfs* volume, const char* path,
                                             uint8_t* marks);

/* Why a subvolume is not proposed for deletion. The lower a flag, the weightier. */
enum {
    BACKLOG_BTRFS_SPARED_WRITABLE = 1, /* And no snapshot. */
    BACKLOG_BTRFS_SPARED_ORIGINAL = 2, /* Read-only, but a copy of nothing. */
    BACKLOG_BTRFS_SPARED_DEFAULT = 4,
    BACKLOG_BTRFS_SPARED_MOUNTED = 8,      /* In any mount namespace that can be seen. */
    BACKLOG_BTRFS_SPARED_RECEIVED = 16,    /* Its source's newest: the next receive builds on it. */
    BACKLOG_BTRFS_SPARED_PARENT = 32,      /* Other subvolumes lie in it, so btrfs would refuse. */
    BACKLOG_BTRFS_SPARED_CONTAINERS = 64,  /* A manager of containers has records of it. */
    BACKLOG_BTRFS_SPARED_KEPT = 128,       /* By the rules' `keep`. */
    BACKLOG_BTRFS_SPARED_LAST = 256,       /* By `keep_last`. */
    BACKLOG_BTRFS_SPARED_RECENT = 512,     /* By `created_by`. */
    BACKLOG_BTRFS_SPARED_IMPORTANT = 1024, /* Snapper's important=yes. */
    /* The newest read-only one of its source in its directory: the next send may build on it. */
    BACKLOG_BTRFS_SPARED_NEWEST = 2048,
    /* Its manager would delete it together with one that is spared. */
    BACKLOG_BTRFS_SPARED_COMPANION = 4096,
    BACKLOG_BTRFS_SPARED_ELSEWHERE = 8192, /* Outside `of`, or the source. */
    /* Writable and not in use, among a manager's snapshots: what a rollback leaves behind. */
    BACKLOG_BTRFS_SPARED_SET_ASIDE = 16384
};

typedef struct backlog_btrfs_rules {
    uint32_t size;
    uint32_t allowed; /* Reasons that are not to count: only NEWEST and IMPORTANT. */
    /* If there are any, only the snapshots of these subvolumes, or in these directories. */
    const char* const* of;
    size_t of_count;
    /* Ids, or shell patterns for any run of names in a path. One that matches nothing fails. */
    const char* const* keep;
    size_t keep_count;
    uint64_t keep_last;    /* Of each source in each directory. */
    int64_t created_by;    /* Unless 0, only snapshots of this time or before. */
    uint8_t within_source; /* If set, a source below its mount point limits them as `of` does. */
} backlog_btrfs_rules;

typedef struct backlog_btrfs_fate {
    uint32_t spared;     /* The flags above, or 0 for a candidate, which has one of the next two. */
    const char* command; /* Its manager's command to delete it, complete, for a shell. */
    const char* doubt;   /* A phrase that says why the command is not known. */
} backlog_btrfs_fate;

typedef struct backlog_btrfs_candidates {
    const backlog_offer* offers; /* For backlog_choose(). Each has one command. */
    size_t offer_count;
    const backlog_btrfs_fate* fates; /* By holder id. */
    const char* within; /* The source's path from the top level, if that limited them. */
    uint64_t capacity;  /* The volume's size as df gives it, for a need that is a percentage. */
} backlog_btrfs_candidates;

backlog_status backlog_btrfs_list_candidates(backlog_btrfs* volume,
                                             const backlog_btrfs_rules* rules,
                                             backlog_btrfs_candidates** candidates);

void backlog_btrfs_candidates_free(backlog_btrfs_candidates* candidates);

/* ---- By file ------------------------------------------------------------------------------- */

/* btrfs's numbers, and one for what is reserved and not written. */
enum {
    BACKLOG_BTRFS_UNCOMPRESSED = 0,
    BACKLOG_BTRFS_ZLIB = 1,
    BACKLOG_BTRFS_LZO = 2,
    BACKLOG_BTRFS_ZSTD = 3,
    BACKLOG_BTRFS_PREALLOC = 4
};

/* As compsize counts: each extent once, but inline data and `referenced` once for each name. */
typedef struct backlog_btrfs_compressed {
    uint64_t size;
    uint64_t uncompressed;
    uint64_t referenced;
} backlog_btrfs_compressed;

typedef struct backlog_btrfs_compression {
    backlog_btrfs_compressed by_algorithm[BACKLOG_BTRFS_PREALLOC + 1];
    uint8_t known; /* Not in the index of an earlier release. */
} backlog_btrfs_compression;

enum {
    /* Take each path in all of its family, even if it is deleted in some, and in nothing else. */
    BACKLOG_BTRFS_ALL_VERSIONS = 1,
    /* Leave out the subvolumes under each path. */
    BACKLOG_BTRFS_ONE_SUBVOLUME = 2
};

/*
 * Measures the files at or under `paths` as one group. Fails, naming it, if a path is on another
 * file system, or is not found. One that is too new gets a notice. Free the result with
 * backlog_sharing_free(). `compression` may be null, and is empty for all versions.
 */
backlog_status backlog_btrfs_measure_sharing(backlog_btrfs* volume, const char* const* paths,
                                             size_t count, uint32_t flags,
                                             backlog_btrfs_compression* compression,
                                             backlog_sharing** sharing);

/* backlog_measure_pinned() by branch, with raw sizes. Free it with backlog_files_free(). */
backlog_status backlog_btrfs_measure_pinned(backlog_btrfs* volume, size_t limit,
                                            backlog_files** files);

/* ---- By place ------------------------------------------------------------------------------ */

#define BACKLOG_BTRFS_CELL_BINS 3

/* One of the equal parts that a chunk is cut into. */
typedef struct backlog_btrfs_cell {
    uint64_t held;           /* By any subvolume. */
    backlog_holders holders; /* All that hold any of it. */
    /* The bins of the layout's `space` that have most of it. Unused places have 0 bytes. */
    uint64_t bytes[BACKLOG_BTRFS_CELL_BINS];
    uint32_t bins[BACKLOG_BTRFS_CELL_BINS];
} backlog_btrfs_cell;

typedef struct backlog_btrfs_layout_chunk {
    backlog_range range; /* Logical. */
    const char* kind;    /* "data", "metadata", "system" or "mixed". */
    const char* profile; /* "single", "DUP", "RAID1" and so on. */
    const backlog_btrfs_cell* cells;
    size_t cell_count;
} backlog_btrfs_layout_chunk;

typedef struct backlog_btrfs_layout_stripe {
    backlog_range range; /* Physical. */
    size_t chunk;
} backlog_btrfs_layout_stripe;

typedef struct backlog_btrfs_layout_device {
    uint64_t id;
    uint64_t length;
    const backlog_btrfs_layout_stripe* stripes; /* By address. */
    size_t stripe_count;
} backlog_btrfs_layout_device;

typedef struct backlog_btrfs_layout {
    const backlog_space* space;
    const uint32_t* branches; /* By holder id. */
    const backlog_btrfs_layout_device* devices;
    size_t device_count;
    const backlog_btrfs_layout_chunk* chunks;
    size_t chunk_count;
} backlog_btrfs_layout;

/* Measures the space and where it lies, in about `cell_count` cells and at least one a chunk. */
backlog_status backlog_btrfs_measure_layout(backlog_btrfs* volume, size_t cell_count,
                                            backlog_btrfs_layout** layout);

void backlog_btrfs_layout_free(backlog_btrfs_layout* layout);

#ifdef __cplusplus
}
#endif

#endif
