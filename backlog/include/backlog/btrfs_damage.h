/*
 * What bad sectors cost a btrfs volume: who is hit, what can still be repaired, and which parts of
 * which trees are gone.
 *
 * Read this first. The rules of btrfs.h hold too, and these calls change nothing.
 *
 *   Opening    Open the volume with BACKLOG_BTRFS_OPEN_PARTIAL, so that lost tree blocks are no
 *              error, and with BACKLOG_BTRFS_OPEN_SPARE_VOLUME, so that no index is written to a
 *              failing disk.
 *   Verdicts   The ranges that are given and the volume's layout say which copies may be good.
 *              Those are then read, and held against their checksums.
 *   Devices    One that is missing holds no good copy, and neither does the part that a short one
 *              lacks. A database that answers alone takes all for present, and can read none.
 */
#ifndef BACKLOG_BTRFS_DAMAGE_H
#define BACKLOG_BTRFS_DAMAGE_H

#include <backlog/btrfs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ------------------------------------------------------------------------------- */

enum {
    BACKLOG_BTRFS_DEVICE_MISSING = 1,
    BACKLOG_BTRFS_DEVICE_SHORT = 2,    /* It ends before the volume's part of it does. */
    BACKLOG_BTRFS_DEVICE_OUTDATED = 4, /* It has missed commits. */
    BACKLOG_BTRFS_DEVICE_SOURCE = 8    /* It is the device or image that was opened. */
};

#define BACKLOG_BTRFS_UNKNOWN_OFFSET UINT64_MAX

/* A block device or an image that a device of the volume is, or lies on. */
typedef struct backlog_btrfs_layer {
    const char* name; /* The kernel's, such as "sda2", or the path of an image. */
    /* "partition", "loop", "LUKS", "LVM", "md" or "mapped". Null for a disk or an image. */
    const char* kind;
    uint64_t length;
    uint64_t offset; /* Of the device's first byte in it. Not known below the last four kinds. */
    uint64_t start;  /* Where a partition or a loop device begins in the next layer. */
} backlog_btrfs_layer;

/* A device of the volume. May grow. */
typedef struct backlog_btrfs_device {
    uint64_t id;
    uint32_t flags;
    const char* path;                  /* Null unless the device is at hand. */
    uint64_t length;                   /* What the volume uses of it. */
    uint64_t real_length;              /* Of the device or image. 0 unless that is at hand. */
    const backlog_btrfs_layer* layers; /* From the top down. None unless it is at hand. */
    size_t layer_count;
} backlog_btrfs_device;

/* Takes a device, valid during the call, and returns 0 to go on. It must not use the handle. */
typedef int (*backlog_btrfs_device_visitor)(void* context, const backlog_btrfs_device* device);

/* Visits the volume's devices, missing ones too, in order of id. */
BACKLOG_API backlog_status backlog_btrfs_devices(backlog_btrfs* volume,
                                                 backlog_btrfs_device_visitor visitor,
                                                 void* context);

/* ---- Addresses in the kernel's messages ---------------------------------------------------- */

/* Takes a logical address, and returns 0 to go on. It must not use the handle. */
typedef int (*backlog_btrfs_address_visitor)(void* context, uint64_t logical);

/*
 * Visits what the kernel's "csum failed root R ino I off O" may be about: the address of that byte,
 * or the start of each compressed extent whose reading could have been logged so. There is none if
 * the index has no data there. `subvolume` is an id.
 */
BACKLOG_API backlog_status backlog_btrfs_find_failed_read(backlog_btrfs* volume, uint64_t subvolume,
                                                          uint64_t inode, uint64_t offset,
                                                          backlog_btrfs_address_visitor visitor,
                                                          void* context);

#define BACKLOG_BTRFS_COPIES_MAX 4

typedef struct backlog_btrfs_mapping {
    uint32_t size;
    uint32_t copy_count;
    backlog_range chunk; /* Logical. Scrub's stripes count from its start. */
    backlog_btrfs_range copies[BACKLOG_BTRFS_COPIES_MAX]; /* As far as each goes on unbroken. */
} backlog_btrfs_mapping;

/* Says where a logical address lies. Fails with BACKLOG_NOT_FOUND if it is in no chunk. */
BACKLOG_API backlog_status backlog_btrfs_map_address(backlog_btrfs* volume, uint64_t logical,
                                                     backlog_btrfs_mapping* mapping);

/* ---- Lost tree blocks ---------------------------------------------------------------------- */

typedef struct backlog_btrfs_key {
    uint64_t objectid; /* In a subvolume, an inode. In the root tree, a subvolume. */
    uint8_t type;
    uint64_t offset;
} backlog_btrfs_key;

/* A tree block with no good copy, and the keys that were in it or below it. May grow. */
typedef struct backlog_btrfs_loss {
    uint64_t address;
    uint32_t level;
    /* 1 if the index knows nothing of its content. 0 if it was read before it went bad. */
    uint32_t unread;
    /* Both included. For a tree's root, the least and the greatest key that there can be. */
    backlog_btrfs_key first;
    backlog_btrfs_key last;
    /* The subvolumes that lose these keys, by ascending holder id. None if `tree` is set. */
    const backlog_holder_span* spans;
    size_t span_count;
    const char* tree; /* "root tree", "chunk tree", "extent tree" or "checksum tree"; or null. */
} backlog_btrfs_loss;

/* Takes a loss, valid during the call, and returns 0 to go on. It may look up subvolumes. */
typedef int (*backlog_btrfs_loss_visitor)(void* context, const backlog_btrfs_loss* loss);

/*
 * Visits the blocks that the last refresh, and the queries since, had to go past. A block comes
 * more than once where subvolumes differ on its last key.
 */
BACKLOG_API backlog_status backlog_btrfs_losses(backlog_btrfs* volume,
                                                backlog_btrfs_loss_visitor visitor, void* context);

/* ---- Damage -------------------------------------------------------------------------------- */

/* An owner of bad sectors. May grow. */
typedef struct backlog_btrfs_hit {
    const backlog_btrfs_owner* owner; /* Its `range` means nothing: see its `place`. */
    /*
     * Whether a mirror or parity still covers it. A tree block and a compressed extent are judged
     * whole. Preallocated space has no content to lose, and so is always recoverable.
     */
    uint32_t recoverable;
    /*
     * 1 if `recoverable` is 1 by the layout alone, and so is not known: the volume is not at hand,
     * the data has no checksum, or the copy was not to be read.
     */
    uint64_t unchecked;
} backlog_btrfs_hit;

/* As backlog_btrfs_owner_visitor. */
typedef int (*backlog_btrfs_hit_visitor)(void* context, const backlog_btrfs_hit* hit);

enum {
    /* Also report what lies on missing devices, and past the end of short ones. */
    BACKLOG_BTRFS_DAMAGE_MISSING = 1,
    /* Read no copy. A device that has missed commits is then taken to hold no good one. */
    BACKLOG_BTRFS_DAMAGE_UNCHECKED = 2
};

/*
 * Streams the owners of the bad ranges, which are physical, on any devices and in any order. They
 * are rounded out to whole sectors, joined, and cut where the verdict changes. A sector with no
 * owner gives no hit, but a notice unless it is known to be free: see backlog_btrfs_explain().
 *
 * Then visits what backlog_btrfs_losses() would, and with it each block of a subvolume or of the
 * checksum tree that the ranges leave no good copy of. `on_loss` may be null. Fails as
 * backlog_btrfs_owners() does.
 */
BACKLOG_API backlog_status backlog_btrfs_damage(backlog_btrfs* volume,
                                                const backlog_btrfs_range* bad, size_t count,
                                                uint32_t flags, backlog_btrfs_hit_visitor on_hit,
                                                backlog_btrfs_loss_visitor on_loss, void* context);

#ifdef __cplusplus
}
#endif

#endif
