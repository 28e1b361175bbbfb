/*
 * Shrinking or removing a device of a btrfs volume, and packing its block groups: whether it can be
 * done, and doing it.
 *
 * Read this first
 *
 *   The estimate  A plan rehearses the job on a model of the kernel's allocators. The kernel's own
 *                 choices vary, so a size fits only if one that is smaller by a margin does too.
 *   The source    Planning only reads. It needs the volume, mounted or not: the index alone does
 *                 not know how full btrfs's own trees make each block group.
 *   Safety        Applying uses only the kernel's balance, resize and device removal, so a kill or
 *                 a power cut loses nothing. It leaves the partition or image as large as it was.
 */
#ifndef BACKLOG_BTRFS_SHRINK_H
#define BACKLOG_BTRFS_SHRINK_H

#include <backlog/btrfs_space.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In place of a size: take the device out of the volume, or make it as small as fits. */
#define BACKLOG_BTRFS_REMOVE 0
#define BACKLOG_BTRFS_SMALLEST UINT64_MAX

/* Sizes of the device are in its own bytes. Amounts that move are logical, without copies. */
typedef struct backlog_btrfs_shrink_plan {
    uint64_t device;
    uint64_t size; /* As it is now. */
    uint64_t target;
    uint64_t smallest; /* That a resize reaches, margin included. */
    uint64_t margin;   /* The part of `smallest` that is a precaution. */
    /* What must stay free in metadata block groups: the global reserve, and room to relocate. */
    uint64_t reserve;
    uint8_t fits;
    uint8_t removable;    /* The other devices can take all that this one holds. */
    const char* obstacle; /* A phrase that says why it does not fit. Null if it does. */

    /* The block groups that reach past the target, and those to pack first to make room. */
    uint64_t groups_moved;
    uint64_t groups_packed;
    /* What they hold. The kernel may move some of it more than once. */
    uint64_t data_moved;
    uint64_t metadata_moved;
    const backlog_space* owners; /* The part of that which subvolumes hold. */

    /*
     * If it does not fit: the holder ids of snapshots without which it would, as backlog_choose()
     * chooses them. None if deleting all the offers would not do.
     */
    const uint32_t* deletions;
    size_t deletion_count;
} backlog_btrfs_shrink_plan;

typedef struct backlog_btrfs_shrink_request {
    uint32_t size;
    uint64_t device; /* A devid: backlog_btrfs_devices() lists them. */
    uint64_t target; /* It is rounded down to whole sectors. */
    /* The snapshots that may go if it does not fit. */
    const backlog_offer* offers;
    size_t offer_count;
    backlog_order order;
} backlog_btrfs_shrink_request;

/* Fails if the target is more than the device has now. */
backlog_status backlog_btrfs_plan_shrink(backlog_btrfs* volume,
                                         const backlog_btrfs_shrink_request* request,
                                         backlog_btrfs_shrink_plan** plan);

/* Accepts null. */
void backlog_btrfs_shrink_plan_free(backlog_btrfs_shrink_plan* plan);

/*
 * Carries out a plan that fits, on a mounted volume. It refreshes the handle and plans again as it
 * goes, and reports progress to the handle's callback, which can stop it. Fails with
 * BACKLOG_NO_SPACE if the kernel finds no room after all. Until the job is done, the database
 * has a note of it, so that a new plan for the same target needs no second margin.
 */
backlog_status backlog_btrfs_apply_shrink(backlog_btrfs* volume,
                                          const backlog_btrfs_shrink_plan* plan);

/* ---- Packing ------------------------------------------------------------------------------- */

/* In place of a size: what a new block group of metadata takes, on the devices that it needs. */
#define BACKLOG_BTRFS_ROOM_FOR_METADATA UINT64_MAX

typedef struct backlog_btrfs_pack_request {
    uint32_t size;
    uint64_t need; /* The unallocated bytes to have, on all the devices together. */
    /* The snapshots that may go if it does not fit. */
    const backlog_offer* offers;
    size_t offer_count;
    backlog_order order;
} backlog_btrfs_pack_request;

/* New devices, which can be removed again after packing for `need` with them. */
typedef struct backlog_btrfs_loan {
    size_t devices;
    uint64_t bytes; /* Of each. */
    uint64_t need;
} backlog_btrfs_loan;

/* If it does not fit, the figures are for packing all that can be. */
typedef struct backlog_btrfs_pack_plan {
    uint8_t fits;
    uint64_t unallocated;
    uint64_t unallocated_after;
    uint64_t groups_packed;
    uint64_t data_moved;
    uint64_t metadata_moved;
    uint64_t references_moved; /* One that snapshots have in common counts once. */

    /* The rest is only for a plan that does not fit. The loan or the deletions would each do. */
    const char* obstacle;
    uint64_t lacking; /* On the devices. */
    backlog_btrfs_loan loan;
    const uint32_t* deletions;
    size_t deletion_count;
} backlog_btrfs_pack_plan;

backlog_status backlog_btrfs_plan_pack(backlog_btrfs* volume,
                                       const backlog_btrfs_pack_request* request,
                                       backlog_btrfs_pack_plan** plan);

/* Accepts null. */
void backlog_btrfs_pack_plan_free(backlog_btrfs_pack_plan* plan);

/*
 * Carries out a plan that fits, as backlog_btrfs_apply_shrink() does, and changes its figures to
 * what was really done.
 */
backlog_status backlog_btrfs_apply_pack(backlog_btrfs* volume, backlog_btrfs_pack_plan* plan);

#ifdef __cplusplus
}
#endif

#endif
