/*
 * Where the space of a btrfs volume goes: plan.h's accounting, in terms of subvolumes and paths.
 *
 * UNSTABLE, like plan.h: this header may change in any release.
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
 *   Paths     A path is one in a mount of the volume, or one from the volume's top level.
 *   Files     Files count their data extents, whole, and their inline data, each version once.
 */
#ifndef BACKLOG_BTRFS_SPACE_H
#define BACKLOG_BTRFS_SPACE_H

#include <backlog/btrfs.h>
#include <backlog/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- By subvolume -------------------------------------------------------------------------- */

/*
 * Measures data and metadata as qgroups count them, with raw sizes from each chunk's profile. Pass
 * the result to backlog_reclaim(), and free it with backlog_space_free().
 */
BACKLOG_API backlog_status backlog_btrfs_measure_space(backlog_btrfs* volume,
                                                       backlog_space** space);

/* Fills `leaders`, which has a place for each holder id, with the leader of its family. */
BACKLOG_API backlog_status backlog_btrfs_find_families(backlog_btrfs* volume, uint32_t* leaders);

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

BACKLOG_API backlog_status backlog_btrfs_list_candidates(backlog_btrfs* volume,
                                                         const backlog_btrfs_rules* rules,
                                                         backlog_btrfs_candidates** candidates);

BACKLOG_API void backlog_btrfs_candidates_free(backlog_btrfs_candidates* candidates);

/* ---- By file ------------------------------------------------------------------------------- */

/* A file or a directory, in all its versions. Each extent counts once in each figure. */
typedef struct backlog_btrfs_path_space {
    /* From the top level, through the leader of the oldest branch that holds the data there. */
    const char* path;
    uint64_t size;
    uint64_t raw_size;
    uint64_t exclusive; /* What no other path holds. */
    uint64_t live;      /* What a branch's leader holds, anywhere. Snapshots alone keep the rest. */
    uint8_t directory;
    uint8_t deleted; /* A file that only snapshots still have. */
} backlog_btrfs_path_space;

typedef struct backlog_btrfs_ranking {
    size_t count;  /* Of paths. The top level is left out. */
    uint64_t size; /* Of all their files. */
    uint64_t live;
    const char* within; /* The source's path from the top level, if it is below its mount point. */
} backlog_btrfs_ranking;

/* Ranks the paths at or under the source, largest first. */
BACKLOG_API backlog_status backlog_btrfs_rank_paths(backlog_btrfs* volume,
                                                    backlog_btrfs_ranking** ranking);

/* Spells a row out. Its text is valid until the next call. */
BACKLOG_API backlog_status backlog_btrfs_ranked_path(backlog_btrfs_ranking* ranking, size_t rank,
                                                     backlog_btrfs_path_space* path);

BACKLOG_API void backlog_btrfs_ranking_free(backlog_btrfs_ranking* ranking);

enum {
    /* Take each path in all of its family, even if it is deleted in some, and in nothing else. */
    BACKLOG_BTRFS_ALL_VERSIONS = 1,
    /* Leave out the subvolumes under each path. */
    BACKLOG_BTRFS_ONE_SUBVOLUME = 2
};

/*
 * Measures the files at or under `paths` as one group. Fails, naming it, if a path is on another
 * file system, or is not found. One that is too new gets a notice. Free the result with
 * backlog_sharing_free().
 */
BACKLOG_API backlog_status backlog_btrfs_measure_sharing(backlog_btrfs* volume,
                                                         const char* const* paths, size_t count,
                                                         uint32_t flags, backlog_sharing** sharing);

/* backlog_measure_pinned() by branch, with raw sizes. Free it with backlog_files_free(). */
BACKLOG_API backlog_status backlog_btrfs_measure_pinned(backlog_btrfs* volume, size_t limit,
                                                        backlog_files** files);

/* ---- By place ------------------------------------------------------------------------------ */

#define BACKLOG_BTRFS_CELL_BINS 3

/* One of the equal parts that a chunk is cut into. */
typedef struct backlog_btrfs_cell {
    uint64_t held; /* By any subvolume. */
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
BACKLOG_API backlog_status backlog_btrfs_measure_layout(backlog_btrfs* volume, size_t cell_count,
                                                        backlog_btrfs_layout** layout);

BACKLOG_API void backlog_btrfs_layout_free(backlog_btrfs_layout* layout);

#ifdef __cplusplus
}
#endif

#endif
