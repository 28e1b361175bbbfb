/*
 * Frees the parts of btrfs's extents that nothing can read, on a stock kernel.
 *
 * Read this first
 *
 *   Method    The readable parts of an extent are copied, and every owner is repointed at the copy,
 *             read-only snapshots included. All that btrfs_defrag.h says of effects, kills, rights
 *             and progress holds here too, and the two share one journal: call
 *             backlog_btrfs_resume_defrag() before planning what you mean to apply.
 *   Planning  It needs only the index, so it also works on a volume that is not mounted.
 *   Gain      What an extent frees, less the metadata that repointing its owners unshares. Work
 * with the most gain for each byte written comes first, and work with none is left.
 */
#ifndef BACKLOG_BTRFS_PINNED_H
#define BACKLOG_BTRFS_PINNED_H

#include <backlog/btrfs_defrag.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BACKLOG_BTRFS_WRITE_PER_BYTE 16U

typedef struct backlog_btrfs_pinned_request {
    uint32_t size;
    /* Only the extents of the files at or under these, found as for sharing. None means all. */
    const char* const* paths;
    size_t path_count;
    size_t limit;            /* The most files to list. It does not limit the work. */
    uint64_t write_per_byte; /* The most to write for each byte gained. 0 means the default. */
} backlog_btrfs_pinned_request;

typedef struct backlog_btrfs_pinned_outcome {
    /* The part of the file's `pinned` that the plan frees, and once it is applied, that was freed.
     */
    uint64_t freed_bytes;
    backlog_btrfs_defrag_state state; /* Never BACKLOG_BTRFS_DEFRAG_GONE. */
    const char* reason;               /* Why that is not all of it, or null. */
} backlog_btrfs_pinned_outcome;

typedef struct backlog_btrfs_pinned {
    const backlog_files* files; /* As backlog_btrfs_measure_pinned() gives them. */
    const backlog_btrfs_pinned_outcome* outcomes; /* One for each of those that are listed. */
    /* These three are predicted by the plan, and measured once it is applied. */
    uint64_t written_bytes; /* Predicted as an upper bound where data is compressed. */
    uint64_t freed_bytes;   /* The old extents, whole. */
    int64_t metadata_bytes; /* Its growth. Measured for the volume, so other writers count too. */
    uint64_t skipped_bytes; /* Pinned bytes that would pay, but cannot be freed now. */
    int interrupted;        /* Earlier work waits for backlog_btrfs_resume_defrag(). */
} backlog_btrfs_pinned;

/* The plan is good until the volume is refreshed or closed, and must be freed in any case. */
backlog_status backlog_btrfs_plan_pinned(backlog_btrfs* volume,
                                         const backlog_btrfs_pinned_request* request,
                                         backlog_btrfs_pinned** plan);

/*
 * Carries a plan out, once, and updates it. A step that has no room waits for the others to make
 * some, and is skipped if they do not. Snapshots that were made since the plan are repointed too.
 * Fails with BACKLOG_NO_SPACE if the disk fills in the middle of a step, and with BACKLOG_BUSY
 * beside another rewrite or a balance.
 */
backlog_status backlog_btrfs_apply_pinned(backlog_btrfs* volume, backlog_btrfs_pinned* plan);

void backlog_btrfs_pinned_free(backlog_btrfs_pinned* plan);

#ifdef __cplusplus
}
#endif

#endif
