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
 *   Families  A family is a writable subvolume, its read-only snapshots, and theirs. Snapshots
 *             whose origin is gone or elsewhere are a family too, led by the newest. A family is
 *             named by the holder id of its leader.
 *   Paths     A path is one in a mount of the volume, or one from the volume's top level.
 *   Files     Files count their data extents, whole. Inline data is metadata, and is left out.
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

/* Why a subvolume is never proposed for deletion. */
enum {
    BACKLOG_BTRFS_SPARED_WRITABLE = 1,
    BACKLOG_BTRFS_SPARED_ORIGINAL = 2, /* Read-only, but a copy of nothing. */
    BACKLOG_BTRFS_SPARED_DEFAULT = 4,
    BACKLOG_BTRFS_SPARED_MOUNTED = 8,   /* In the caller's mount namespace. */
    BACKLOG_BTRFS_SPARED_RECEIVED = 16, /* Its family's newest: the next receive builds on it. */
    BACKLOG_BTRFS_SPARED_PARENT = 32    /* Other subvolumes lie in it, so btrfs would refuse. */
};

typedef struct backlog_btrfs_candidates {
    const uint32_t* holders; /* The snapshots that may go, oldest first. */
    size_t count;
    const uint32_t* spared; /* By holder id: the flags above, or 0 for a candidate. */
    /*
     * A directory to give `btrfs subvolume delete`. Null unless the volume is mounted and the index
     * refreshed: then the list may have subvolumes that are in use, or ids that have been reused.
     */
    const char* mount_point;
} backlog_btrfs_candidates;

/* Lists what backlog_reclaim_in_order() may be offered. */
BACKLOG_API backlog_status backlog_btrfs_list_candidates(backlog_btrfs* volume,
                                                         backlog_btrfs_candidates** candidates);

BACKLOG_API void backlog_btrfs_candidates_free(backlog_btrfs_candidates* candidates);

/* ---- By file ------------------------------------------------------------------------------- */

/* A file or a directory, in all its versions. Each extent counts once in each figure. */
typedef struct backlog_btrfs_path_space {
    /* From the top level, through the leader of the oldest family that holds the data there. */
    const char* path;
    uint64_t size;
    uint64_t raw_size;
    uint64_t exclusive; /* What no other path holds. */
    uint64_t live;      /* What a family's leader holds here. Snapshots alone keep the rest. */
    uint8_t directory;
    uint8_t deleted; /* A file that only snapshots still have. */
} backlog_btrfs_path_space;

typedef struct backlog_btrfs_ranking {
    const backlog_btrfs_path_space* paths; /* Largest first. The top level is left out. */
    size_t count;
    uint64_t size; /* Of all files. */
    uint64_t live;
} backlog_btrfs_ranking;

BACKLOG_API backlog_status backlog_btrfs_rank_paths(backlog_btrfs* volume,
                                                    backlog_btrfs_ranking** ranking);

BACKLOG_API void backlog_btrfs_ranking_free(backlog_btrfs_ranking* ranking);

enum {
    /* Take each path in every subvolume of its family, even if it is deleted in some. */
    BACKLOG_BTRFS_ALL_VERSIONS = 1
};

typedef struct backlog_btrfs_selection {
    const backlog_file* files; /* Those that have data extents, once each. */
    size_t count;
    const backlog_range* ranges; /* Their extents all lie in these. */
    size_t range_count;
} backlog_btrfs_selection;

/*
 * Finds the files at or under `paths`, without entering nested subvolumes. Fails, naming it, if a
 * path is on another file system, or is not found. One that is too new gets a notice.
 */
BACKLOG_API backlog_status backlog_btrfs_select_files(backlog_btrfs* volume,
                                                      const char* const* paths, size_t count,
                                                      uint32_t flags,
                                                      backlog_btrfs_selection** selection);

BACKLOG_API void backlog_btrfs_selection_free(backlog_btrfs_selection* selection);

/* backlog_measure_sharing() with raw sizes. Free the result with backlog_sharing_free(). */
BACKLOG_API backlog_status backlog_btrfs_measure_sharing(backlog_btrfs* volume,
                                                         const backlog_btrfs_selection* selection,
                                                         backlog_sharing** sharing);

/* backlog_measure_pinned() with families and raw sizes. Free it with backlog_files_free(). */
BACKLOG_API backlog_status backlog_btrfs_measure_pinned(backlog_btrfs* volume,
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
    const uint32_t* families; /* By holder id. */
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
