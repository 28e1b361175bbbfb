/*
 * Backlog for btrfs: who owns an address of a stock btrfs volume, mounted or not.
 *
 * The library reads the volume's committed tree blocks, keeps a Backlog index level with them, and
 * answers from that index.
 *
 * Read this first. It holds for every call that does not say otherwise.
 *
 *   The volume  Devices are opened read-only, which usually takes root. Answers describe the last
 *               commit that a refresh saw; btrfs commits about every 30 seconds.
 *   Threads     A handle serves one thread at a time, and does not survive fork(). Any number of
 *               handles, in any processes, may share an index: those that must change it take
 *               turns. A call may start threads, but callbacks run on the calling one.
 *   Durability  Only opening, refreshing and compacting change the index. Each is atomic, and
 *               durable on return. After a failure or a kill the index is whole: as it was, or new.
 *               A first index that was cut short goes on from the blocks that it had saved.
 *   Errors      As in backlog.h, but the handle stays usable. A callback that asks to stop gives
 *               BACKLOG_STOPPED. BACKLOG_DAMAGED may be the volume's fault or the index's:
 *               backlog_btrfs_causes() says which. The next refresh rebuilds a damaged index.
 *   Text        Messages, notices and paths hold the file system's own bytes, which need not be
 *               UTF-8: escape them before they reach a terminal. The wording of messages, notices
 *               and stages may change.
 *   Holders     Each holder of the index is exactly one subvolume, and each subvolume has one.
 *   Ownership   The library copies the strings that are passed to it. Pointers that it hands out
 *               are borrowed. Unless a function says less, they and holder ids are valid until the
 *               handle is refreshed, compacted or closed. No callback may do one of those three.
 *   Growth      As in backlog.h. Also, a struct that is marked "may grow" is only ever handed out
 *               alone, by pointer, and may gain fields at its end: never pass one in. Ignore flags
 *               and kinds that you do not know.
 *
 * Words
 *
 *   catalog     Summaries of the indexed tree blocks, which give the names and the next diffs.
 *   database    The directory that holds the index and the catalog. It can answer alone.
 *   logical     An address as btrfs counts it, in bytes: its `logical` or `bytenr`.
 *   physical    An offset into one device, in bytes. In a whole disk, the device is the partition.
 *   PATH@OFFSET As a source or a device: what begins at that byte of a disk or an image.
 */
#ifndef BACKLOG_BTRFS_H
#define BACKLOG_BTRFS_H

#include <backlog/backlog.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Causes -------------------------------------------------------------------------------- */

/* What a message is about, so that a program can offer the remedy in its own terms. */
enum {
    BACKLOG_BTRFS_CAUSE_VOLUME_DAMAGED = 1, /* Rebuilding the index would not help. */
    BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED = 2,  /* The volume may well be sound. */
    BACKLOG_BTRFS_CAUSE_LOST_BLOCK = 4,     /* See BACKLOG_BTRFS_OPEN_PARTIAL. */
    BACKLOG_BTRFS_CAUSE_DEVICES = 8,        /* See `devices` in the options. */
    BACKLOG_BTRFS_CAUSE_DATABASE = 16,      /* See `database` in the options. */
    BACKLOG_BTRFS_CAUSE_FEED = 32,          /* See BACKLOG_BTRFS_OPEN_FEED_KERNEL. */
    BACKLOG_BTRFS_CAUSE_NOT_REFRESHED = 64, /* The index is absent or old, and was left so. */
    BACKLOG_BTRFS_CAUSE_UNCOMMITTED = 128,  /* See BACKLOG_BTRFS_OPEN_SYNC. */
    BACKLOG_BTRFS_CAUSE_UNUSED_PART = 256,  /* See BACKLOG_QUERY_WHOLE_EXTENT. */
    BACKLOG_BTRFS_CAUSE_NO_PATH = 512       /* The index has no such file or directory. */
};

/*
 * Those of the notice that this thread is hearing, or else of its last call of this library that
 * returns a status: of that call's failure, or of its explanation. There may be none.
 */
BACKLOG_API uint32_t backlog_btrfs_causes(void);

/* ---- Opening ------------------------------------------------------------------------------- */

typedef struct backlog_btrfs backlog_btrfs;

typedef enum backlog_btrfs_source {
    BACKLOG_BTRFS_SOURCE_MOUNTED = 1, /* A path in a mounted btrfs, or one of its devices. */
    /* An unmounted device or an image, of a partition or a whole disk. See also PATH@OFFSET. */
    BACKLOG_BTRFS_SOURCE_UNMOUNTED = 2,
    BACKLOG_BTRFS_SOURCE_DATABASE = 3,    /* The database of a volume, which answers alone. */
    BACKLOG_BTRFS_SOURCE_FOREIGN = 4,     /* Any other host's: open it with backlog_open(). */
    BACKLOG_BTRFS_SOURCE_ROOM = INT32_MAX /* Never used. It fixes the type's size and range. */
} backlog_btrfs_source;

/* Tells what `path` is, and changes nothing. Fails if it is none of these. Safe on any thread. */
BACKLOG_API backlog_status backlog_btrfs_probe(const char* path, backlog_btrfs_source* source);

enum {
    /* Open the index as it stands, or fail with BACKLOG_NOT_FOUND. A refresh may still follow. */
    BACKLOG_BTRFS_OPEN_NO_REFRESH = 1,
    /* Have a mounted volume commit before each refresh, so that the latest writes count. */
    BACKLOG_BTRFS_OPEN_SYNC = 2,
    /* If the default database lies on the volume itself, use a temporary copy in memory. */
    BACKLOG_BTRFS_OPEN_SPARE_VOLUME = 4,
    /*
     * Import a patched kernel's runs, and on a mounted volume have it delete them afterwards. The
     * database is one of its own, by default <uuid>.kernel. It has no tree blocks, so it serves
     * only owners of data, paths (read from the volume) and verification.
     */
    BACKLOG_BTRFS_OPEN_FEED_KERNEL = 8,
    /*
     * Go past tree blocks that have no good copy, in place of failing. If there are any, the index
     * is a temporary one, with the condition BACKLOG_BTRFS_CONDITION_INCOMPLETE. It serves only
     * owners, paths and btrfs_damage.h, which lists the losses; all else fails with
     * BACKLOG_DAMAGED.
     */
    BACKLOG_BTRFS_OPEN_PARTIAL = 16,
    /* As BACKLOG_BTRFS_OPEN_SYNC, unless a device is missing or has had errors. */
    BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND = 32,
    /*
     * After each refresh, if a patched kernel records the volume and has no index of it, hand this
     * one over as the base. That writes to the volume, so it is left out if a device has had
     * errors.
     */
    BACKLOG_BTRFS_OPEN_SEED_KERNEL = 64
};

/*
 * Hears one sentence that the user should see, such as why the index is being rebuilt. Here and
 * below, the text is valid during the call, and the callback must not use the handle.
 */
typedef void (*backlog_btrfs_notice)(void* context, const char* message);

/* Hears how far `stage` has come, and returns 0 to go on. `total` may grow, and is 0 if unknown. */
typedef int (*backlog_btrfs_progress)(void* context, const char* stage, uint64_t done,
                                      uint64_t total);

typedef struct backlog_btrfs_options {
    uint32_t size;
    uint32_t flags;
    /* Null means backref-query/<uuid> in the user's cache directory. */
    const char* database;
    /* Further devices of an unmounted volume, seed devices among them. */
    const char* const* devices;
    size_t device_count;
    /* Each may be null. They are kept, so `context` must last until the handle closes. */
    backlog_btrfs_notice notice;
    backlog_btrfs_progress progress;
    void* context;
} backlog_btrfs_options;

/*
 * Opens `source`, and builds or refreshes its index, waiting for any other handle that is doing so.
 * `options` may be null. The caller owns the handle, which is null after a failure.
 *
 *   BACKLOG_INVALID      The source is not btrfs, or the database is another volume's or feed's.
 *   BACKLOG_NOT_FOUND    The source is absent, or the index is and may not be built.
 *   BACKLOG_PERMISSION   A device may not be read, or the database is a link or is not writable.
 *   BACKLOG_BUSY         A mounted volume changes too fast to be read. Try again.
 *   BACKLOG_DAMAGED      A tree block has no good copy: see BACKLOG_BTRFS_OPEN_PARTIAL.
 *   BACKLOG_UNSUPPORTED  A feature of the volume, the index's format, or an option that is set.
 */
BACKLOG_API backlog_status backlog_btrfs_open(const char* source,
                                              const backlog_btrfs_options* options,
                                              backlog_btrfs** volume);

/* Frees the handle, which may be null, and deletes a temporary index. */
BACKLOG_API void backlog_btrfs_close(backlog_btrfs* volume);

/*
 * Brings the index level with the volume, reading only what changed, and compacts it when due. A
 * database that answers alone is read again. Fails as opening does, and then keeps the old answers.
 */
BACKLOG_API backlog_status backlog_btrfs_refresh(backlog_btrfs* volume);

/*
 * The index, open for reading, and borrowed: never close or reload it. A line is no subvolume id:
 * go through holders. A data reference is a file extent item. A tree block is flagged
 * BACKLOG_METADATA, with inode 0 and its level as the offset.
 */
BACKLOG_API backlog_index* backlog_btrfs_index(backlog_btrfs* volume);

/* ---- The volume and its index -------------------------------------------------------------- */

#define BACKLOG_BTRFS_UUID_BYTES 16

enum {
    /* Writes that were fsynced since the commit are left out. */
    BACKLOG_BTRFS_CONDITION_LOG_TREE = 1,
    /* Deleted subvolumes still hold space. */
    BACKLOG_BTRFS_CONDITION_CLEANING = 2,
    /* A balance or a shrink is under way. */
    BACKLOG_BTRFS_CONDITION_RELOCATING = 4,
    /* Each subvolume is whole, but not all are of one commit. */
    BACKLOG_BTRFS_CONDITION_MIXED_COMMITS = 8,
    /* A device is missing or too short. */
    BACKLOG_BTRFS_CONDITION_DEGRADED = 16,
    /* The database goes when the handle closes. */
    BACKLOG_BTRFS_CONDITION_TEMPORARY = 32,
    /* See BACKLOG_BTRFS_OPEN_FEED_KERNEL. */
    BACKLOG_BTRFS_CONDITION_KERNEL_FED = 64,
    /* Owners may be missing: see BACKLOG_BTRFS_OPEN_PARTIAL. */
    BACKLOG_BTRFS_CONDITION_INCOMPLETE = 128,
    /* The last commit's root is lost, so the index is a temporary one, of an earlier commit. */
    BACKLOG_BTRFS_CONDITION_BACKUP_ROOT = 256
};

typedef struct backlog_btrfs_summary {
    uint32_t size;
    uint32_t conditions; /* The flags above. */
    backlog_btrfs_source source;
    uint32_t subvolumes;
    uint8_t uuid[BACKLOG_BTRFS_UUID_BYTES];
    const char* label;
    const char* database;
    uint64_t generation; /* The commit that the index describes. */
    uint32_t node_bytes;
    uint32_t sector_bytes;
    uint64_t index_bytes;
    uint64_t catalog_bytes;
    uint64_t tree_blocks; /* Those that the catalog describes. */

    /* This handle's last refresh. All are 0 if nothing had changed. */
    uint64_t subvolumes_indexed; /* New or changed. */
    uint64_t subvolumes_dropped;
    uint64_t blocks_read; /* Tree blocks of subvolumes. */
    uint64_t references_added;
    uint64_t references_removed;
    uint32_t passes;
    uint8_t rebuilt; /* The index was built from nothing. */
    uint8_t compacted;
    uint8_t seeded; /* The kernel's runs were not enough, and the trees were walked. */
    uint64_t runs_imported;
} backlog_btrfs_summary;

/* Fills the caller's struct, up to its `size`. Its strings are borrowed. */
BACKLOG_API backlog_status backlog_btrfs_get_summary(backlog_btrfs* volume,
                                                     backlog_btrfs_summary* summary);

/*
 * Compacts the index, and drops from the catalog what no subvolume reaches. Like a refresh, it
 * waits its turn, and may find that another handle has moved the index on.
 */
BACKLOG_API backlog_status backlog_btrfs_compact(backlog_btrfs* volume);

/* ---- Subvolumes ---------------------------------------------------------------------------- */

enum {
    BACKLOG_BTRFS_SUBVOLUME_READ_ONLY = 1,
    BACKLOG_BTRFS_SUBVOLUME_DEFAULT = 2, /* What a mount without `subvol=` shows. */
    BACKLOG_BTRFS_SUBVOLUME_STALE = 4    /* Too busy to read: the index holds an earlier version. */
};

typedef enum backlog_btrfs_role {
    BACKLOG_BTRFS_ROLE_LIVE = 1, /* A copy of nothing. */
    /* A read-only copy, a received one, or one of Timeshift's, which are writable. */
    BACKLOG_BTRFS_ROLE_SNAPSHOT = 2,
    /* Any other writable copy: a container's layer, a root that was rolled back to. */
    BACKLOG_BTRFS_ROLE_CLONE = 3,
    BACKLOG_BTRFS_ROLE_ROOM = INT32_MAX /* Never used. It fixes the type's size and range. */
} backlog_btrfs_role;

/* A uuid that is all zeros is absent. Times are seconds since 1970, and 0 if unknown. May grow. */
typedef struct backlog_btrfs_subvolume {
    uint64_t id;
    uint64_t parent_id; /* The subvolume whose directory holds this one. 0 for the top level. */
    const char* path;   /* From the top level, with no leading slash. Empty for the top level. */
    uint32_t holder;
    uint32_t flags;
    uint64_t generation; /* Of its root block. */
    uint64_t created_generation;
    int64_t created_time;
    int64_t changed_time;
    int64_t received_time;
    uint8_t uuid[BACKLOG_BTRFS_UUID_BYTES];
    uint8_t origin_uuid[BACKLOG_BTRFS_UUID_BYTES]; /* What it is a snapshot of. */
    uint8_t received_uuid[BACKLOG_BTRFS_UUID_BYTES];
    backlog_btrfs_role role;
} backlog_btrfs_subvolume;

/* Holder ids are 0 up to this count. Deleted subvolumes are not among them. */
BACKLOG_API uint32_t backlog_btrfs_subvolume_count(const backlog_btrfs* volume);

/* An array lookup. Null if there is no such holder. */
BACKLOG_API const backlog_btrfs_subvolume* backlog_btrfs_subvolume_of(const backlog_btrfs* volume,
                                                                      uint32_t holder);

/*
 * Finds a subvolume by its decimal id, a path to it in a mount, or its path from the top level.
 * Fails with BACKLOG_NOT_FOUND if the index has none, and with BACKLOG_INVALID if the name, taken
 * from the working directory, is another subvolume or lies on another file system. A program that
 * has an id should look through backlog_btrfs_subvolume_of().
 */
BACKLOG_API backlog_status backlog_btrfs_find_subvolume(backlog_btrfs* volume, const char* name,
                                                        const backlog_btrfs_subvolume** subvolume);

/* ---- Owners -------------------------------------------------------------------------------- */

/* The device of a logical range. */
#define BACKLOG_BTRFS_LOGICAL UINT64_MAX

typedef struct backlog_btrfs_range {
    uint64_t device; /* A devid, or BACKLOG_BTRFS_LOGICAL. */
    uint64_t start;
    uint64_t length;
} backlog_btrfs_range;

typedef enum backlog_btrfs_kind {
    BACKLOG_BTRFS_KIND_DATA = 1,     /* Part of a file. */
    BACKLOG_BTRFS_KIND_METADATA = 2, /* A subvolume's tree block. */
    BACKLOG_BTRFS_KIND_INTERNAL = 3, /* Something that btrfs keeps for itself. */
    /* With BACKLOG_BTRFS_OPEN_PARTIAL: only a lost tree block could tell. As internal, with no
       tree. */
    BACKLOG_BTRFS_KIND_UNKNOWN = 4,
    BACKLOG_BTRFS_KIND_ROOM = INT32_MAX /* Never used. It fixes the type's size and range. */
} backlog_btrfs_kind;

/* One reference, with all the subvolumes that hold it. May grow. */
typedef struct backlog_btrfs_owner {
    backlog_btrfs_kind kind;
    uint32_t flags; /* BACKLOG_COMPRESSED, BACKLOG_PREALLOCATED or BACKLOG_METADATA. */
    size_t range;   /* Which of the query's ranges this answers. */
    /* The logical extent. For parity, the data that it covers. Both 0 for a physical superblock. */
    uint64_t extent;
    uint64_t extent_length;
    /*
     * Data: the part of the file that the range stores; the whole reference if it is compressed,
     * and length 0 if it uses none of the range. Metadata: inode 0, and the block's level as the
     * offset. Internal: inode and offset 0. For both, `length` is the bytes inside the range.
     */
    uint64_t inode;
    uint64_t offset;
    uint64_t length;
    /* Null if internal. Valid until the query ends; equal sets are the same pointer. */
    const backlog_holder_set* holders;
    /* Null unless internal: "extent tree", "space cache", "superblock", "parity" and so on. */
    const char* tree;
    /* The bytes of the range that this is about, in the range's own terms: logical or physical. */
    backlog_btrfs_range place;
} backlog_btrfs_owner;

/*
 * Takes an owner, valid during the call, and returns 0 to go on. It may call backlog_btrfs_paths()
 * and the functions on subvolumes and sets, and must not otherwise use the handle.
 */
typedef int (*backlog_btrfs_owner_visitor)(void* context, const backlog_btrfs_owner* owner);

/*
 * Streams the owners of each range. In a logical range, subvolumes' come in order of their extents'
 * logical addresses. `flags` may hold BACKLOG_QUERY_WHOLE_EXTENT. Ranges are answered separately,
 * even where they overlap. A physical range is answered in pieces that are contiguous logically,
 * so striping may report a reference more than once, each time with another part. Internal owners
 * other than superblocks and parity are read from the volume, so a database that answers alone
 * leaves them out.
 *
 * No owner at all is BACKLOG_OK. A devid that the volume lacks is BACKLOG_INVALID. After any
 * failure, the owners so far are right but not complete.
 */
BACKLOG_API backlog_status backlog_btrfs_owners(backlog_btrfs* volume,
                                                const backlog_btrfs_range* ranges, size_t count,
                                                uint32_t flags, backlog_btrfs_owner_visitor visitor,
                                                void* context);

enum {
    BACKLOG_BTRFS_UNOWNED_FREE = 1,
    BACKLOG_BTRFS_UNOWNED_NO_CHUNK = 2,
    /* Held by a deleted subvolume, or by a relocation. */
    BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP = 4,
    BACKLOG_BTRFS_UNOWNED_UNUSED_PART = 8,   /* In an extent of which files use only other parts. */
    BACKLOG_BTRFS_UNOWNED_TOO_NEW = 16,      /* Allocated since the index was refreshed. */
    BACKLOG_BTRFS_UNOWNED_NEEDS_VOLUME = 32, /* Free or internal: the index alone cannot tell. */
    BACKLOG_BTRFS_UNOWNED_NOT_DATA = 64      /* A tree block, which the kernel's runs leave out. */
};

/*
 * Says why a range has no owner: `reasons` gets the flags above that hold for some part of it, and
 * `message` a phrase such as "it is free space", valid until the next call. Either may be null.
 * It is a query, and fails as backlog_btrfs_owners() does.
 */
BACKLOG_API backlog_status backlog_btrfs_explain(backlog_btrfs* volume, backlog_btrfs_range range,
                                                 uint32_t* reasons, const char** message);

/* ---- Paths --------------------------------------------------------------------------------- */

/* Subvolumes that agree on where an inode is. May grow. */
typedef struct backlog_btrfs_naming {
    const backlog_holder_span* spans; /* Their holder ids, ascending. */
    size_t span_count;
    uint32_t subvolume_count;
    /* Within the subvolume, with no leading slash, sorted. None if the inode is unlinked. */
    const char* const* paths;
    size_t path_count;
} backlog_btrfs_naming;

/* Takes a naming, valid during the call, and returns 0 to go on. It must not ask for paths. */
typedef int (*backlog_btrfs_naming_visitor)(void* context, const backlog_btrfs_naming* naming);

enum {
    /* Give the path of every hard link, in place of one. */
    BACKLOG_BTRFS_PATHS_ALL_NAMES = 1
};

/*
 * Splits the holders in `spans` (see backlog_holder_set_spans) into those that agree on the paths
 * of `inode`, and visits each group, lowest holder first. The cost follows how often the inode and
 * its directories were renamed, not how many snapshots there are. It reads only the index,
 * unless that is fed by the kernel. Spans must ascend, and hold only ids of holders.
 */
BACKLOG_API backlog_status backlog_btrfs_paths(backlog_btrfs* volume, uint64_t inode,
                                               const backlog_holder_span* spans, size_t span_count,
                                               uint32_t flags, backlog_btrfs_naming_visitor visitor,
                                               void* context);

/* ---- Space --------------------------------------------------------------------------------- */

typedef struct backlog_btrfs_freed {
    uint32_t size;
    uint32_t reserved;
    uint64_t data;
    uint64_t metadata; /* The subvolumes' tree blocks. */
    /* The same on the devices, with copies and parity. */
    uint64_t raw_data;
    uint64_t raw_metadata;
} backlog_btrfs_freed;

/*
 * Fills `freed` with the bytes that deleting all these subvolumes would free, which is nothing of
 * what lies on a seed device. It deletes nothing.
 * `holders` are holder ids, and may repeat. Each call reads the whole index. Fails with
 * BACKLOG_INVALID if an id is no holder's, or the index is fed by the kernel.
 */
BACKLOG_API backlog_status backlog_btrfs_reclaim(backlog_btrfs* volume, const uint32_t* holders,
                                                 size_t count, backlog_btrfs_freed* freed);

/* ---- Verification -------------------------------------------------------------------------- */

/* A reference on which the index and the trees disagree. May grow. */
typedef struct backlog_btrfs_difference {
    uint64_t subvolume;
    /* 1 if the trees hold a reference that the index lacks; 0 if only the index has it. */
    uint32_t missing;
    uint32_t flags;
    uint64_t extent;
    uint64_t extent_length;
    uint64_t inode;
    uint64_t offset;
    uint64_t skip;
    uint64_t length;
} backlog_btrfs_difference;

/* Takes a difference, valid during the call, and returns 0 to go on. It may look up subvolumes. */
typedef int (*backlog_btrfs_difference_visitor)(void* context,
                                                const backlog_btrfs_difference* difference);

typedef struct backlog_btrfs_verification {
    uint32_t size;
    uint32_t subvolumes;         /* Compared with their trees. 0 if the database answers alone. */
    uint32_t subvolumes_skipped; /* They changed under the walk. A notice names them. */
    /* Of `subvolumes`, those that changed too, but whose reused blocks the catalog remembers. */
    uint32_t subvolumes_recalled;
    uint64_t blocks_read;
    uint64_t references; /* Counted once for each subvolume that holds them. */
    uint64_t differences;
} backlog_btrfs_verification;

/*
 * Checks every checksum of the index and its catalog, and fails with BACKLOG_DAMAGED if one is
 * wrong. Then walks the volume's trees, with no help from either, and reports each difference from
 * the index's answers. Only a subvolume that keeps changing under the walk is taken from the
 * catalog instead, and counted in `subvolumes_recalled`. `visitor` may be null. Differences are no
 * failure: `verification` counts them, and unless the handle was opened with
 * BACKLOG_BTRFS_OPEN_NO_REFRESH, the next refresh rebuilds.
 */
BACKLOG_API backlog_status backlog_btrfs_verify(backlog_btrfs* volume,
                                                backlog_btrfs_difference_visitor visitor,
                                                void* context,
                                                backlog_btrfs_verification* verification);

#ifdef __cplusplus
}
#endif

#endif
