/*
 * Defragments files of a mounted btrfs, on a stock kernel, without breaking their sharing.
 *
 * Read this first
 *
 *   Method    Data is copied once to a nameless file, and then deduplicated into every owner,
 *             read-only snapshots included. The kernel compares the bytes, so no content changes.
 *   Effects   Planning changes nothing. Applying leaves times and received UUIDs as they are.
 *   Kills     A journal beside the index lists the work that has begun. Call
 *             backlog_btrfs_resume_defrag() before planning what you mean to apply: until then,
 *             the owners that were repointed and those that were not share nothing.
 *   Rights    These calls need CAP_SYS_ADMIN, CAP_DAC_READ_SEARCH and CAP_FOWNER.
 *   Progress  It goes to the volume's callback, which may stop the work at any point.
 */
#ifndef BACKLOG_BTRFS_DEFRAG_H
#define BACKLOG_BTRFS_DEFRAG_H

#include <backlog/btrfs.h>
#include <backlog/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Finding the worst files --------------------------------------------------------------- */

typedef struct backlog_btrfs_fragmented_file {
    uint64_t inode;
    backlog_holders copies; /* The subvolumes that have it with just these extents. */
    uint64_t fragments;     /* As backlog_count_fragments() counts them. */
    uint64_t size;          /* UINT64_MAX if it is not known. */
    uint32_t holders;       /* How many subvolumes hold any of its extents, snapshots included. */
} backlog_btrfs_fragmented_file;

typedef struct backlog_btrfs_fragmented {
    const backlog_btrfs_fragmented_file* files; /* Worst first. */
    size_t count;
    size_t total;          /* How many there would be with no limit. */
    uint64_t total_copies; /* The same, with each subvolume's copy counted. */
} backlog_btrfs_fragmented;

/*
 * Ranks the files at or under `path`, in the subvolume that it lies in and in those below that are
 * no snapshots. Null means the source, or if that is a mount point, the whole volume. This reads
 * only the index, so it needs no mount and none of the rights above.
 */
backlog_status backlog_btrfs_rank_fragmented(backlog_btrfs* volume, const char* path,
                                             uint64_t fragments_min, size_t limit,
                                             backlog_btrfs_fragmented** ranking);

void backlog_btrfs_fragmented_free(backlog_btrfs_fragmented* ranking);

/* ---- Defragmenting ------------------------------------------------------------------------- */

#define BACKLOG_BTRFS_WRITE_PER_FRAGMENT (4U << 20)
#define BACKLOG_BTRFS_SPACE_PER_FRAGMENT (64U << 10)
/* Stands for a thousandth of the space that the volume uses, or 4 MiB if that is more. */
#define BACKLOG_BTRFS_DEFAULT_BUDGET UINT64_MAX

typedef struct backlog_btrfs_defrag_request {
    uint32_t size;
    backlog_policy policy;
    uint64_t budget; /* The most that `growth_bytes` may be, under any policy. */
    /* Files, and directories to search within their subvolume. No symbolic link is followed. */
    const char* const* paths;
    size_t path_count;
    /* What removing one fragment may cost, apart from `budget`. 0 means the defaults above. */
    uint64_t write_per_fragment;
    uint64_t space_per_fragment;
    /* A file with fewer is changed only along with one that it shares data with. */
    uint64_t fragments_min;
} backlog_btrfs_defrag_request;

typedef enum backlog_btrfs_defrag_state {
    BACKLOG_BTRFS_DEFRAG_PLANNED = 1,
    BACKLOG_BTRFS_DEFRAG_DONE = 2,
    BACKLOG_BTRFS_DEFRAG_LEFT = 3,    /* There is nothing to gain, or too little for the cost. */
    BACKLOG_BTRFS_DEFRAG_SKIPPED = 4, /* It cannot be handled, wholly or in part. */
    BACKLOG_BTRFS_DEFRAG_GONE =
        5 /* It, or its subvolume, was deleted while the plan was applied. */
} backlog_btrfs_defrag_state;

typedef struct backlog_btrfs_defrag_file {
    backlog_file file;       /* Inode 0 if it is no file in the index. */
    backlog_holders holders; /* The file's own and, unless it was named, others that fare alike. */
    /* The path in the request that is it or lies above it. Null for any other owner. */
    const char* named_path;
    uint64_t fragments_before;
    uint64_t fragments_after; /* Predicted by the plan, and counted once it is applied. */
    uint64_t repointed_bytes;
    backlog_btrfs_defrag_state state;
    int over_budget; /* It was named, and a larger budget would do more for it. */
    /* Why it is left or skipped, or why a named file is joined only in part. Otherwise null. */
    const char* reason;
} backlog_btrfs_defrag_file;

typedef struct backlog_btrfs_defrag {
    /* The named files and every other owner that is repointed, by `fragments_before`, most first.
     */
    const backlog_btrfs_defrag_file* files;
    size_t file_count;
    /* These three are predicted by the plan, and measured once it is applied. */
    uint64_t written_bytes; /* Predicted as an upper bound where data is compressed. */
    uint64_t freed_bytes;
    int64_t metadata_bytes; /* Its growth. Measured for the volume, so other writers count too. */
    uint64_t peak_bytes;    /* The most extra data at any time. */
    uint64_t budget_bytes;
    /* Of the used space, from those three. Metadata that has more copies than data counts that much
     * more. */
    int64_t growth_bytes;
    /* Data that the next incremental send would carry again, since its sharing is given up. */
    uint64_t resent_bytes;
    uint32_t read_only_subvolumes; /* Those that are repointed. */
    int interrupted;               /* Earlier work waits for backlog_btrfs_resume_defrag(). */
    const char* shortage;          /* Why there is no room to apply the plan, or null. */
} backlog_btrfs_defrag;

/*
 * Finishes what an interrupted run began, and then refreshes the volume's index. Work that is
 * still blocked stays in the journal, with a notice, and `*blocked` is set.
 */
backlog_status backlog_btrfs_resume_defrag(backlog_btrfs* volume, int* blocked);

/* Gives that work up instead, with a notice that names its files. Sets `*found` if there was any.
 */
backlog_status backlog_btrfs_abandon_defrag(backlog_btrfs* volume, int* found);

/* The plan is good until the volume is refreshed or closed, and must be freed in any case. */
backlog_status backlog_btrfs_plan_defrag(backlog_btrfs* volume,
                                         const backlog_btrfs_defrag_request* request,
                                         backlog_btrfs_defrag** plan);

/*
 * Carries a plan out, once, and updates its files. One that cannot be handled is marked as skipped
 * and the rest go on. Beside `btrfs send` or `btrfs receive`, all that is still to do is skipped.
 * Fails with BACKLOG_NO_SPACE if the plan has a shortage or the disk fills,
 * and with BACKLOG_BUSY beside another defragmentation or a balance.
 */
backlog_status backlog_btrfs_apply_defrag(backlog_btrfs* volume, backlog_btrfs_defrag* plan);

void backlog_btrfs_defrag_free(backlog_btrfs_defrag* plan);

#ifdef __cplusplus
}
#endif

#endif
