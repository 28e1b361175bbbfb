/*
 * Backlog: a back-reference index for copy-on-write file systems.
 *
 * The host reports each reference that a line gains or loses, and when checkpoints close. The
 * index answers which files, in which snapshots and clones, hold any range of addresses.
 *
 * Read this first. It holds for every call that does not say otherwise.
 *
 *   Threads     A handle serves one thread at a time, and does not survive fork(). An index has
 *               at most one writing handle and any number of reading ones, in any threads or
 *               processes. Calls without a handle are safe on any thread.
 *   Durability  No change is durable, or seen by another handle, before backlog_commit(). After a
 *               crash the index opens at the last commit that returned, or at the one that was
 *               under way; a reader, too, may see that one. Closing discards the rest.
 *   Errors      A call that returns a status checks its arguments, and fails with BACKLOG_INVALID
 *               if one is null or impossible, or if it would change the index through a reading
 *               handle. Other calls check nothing, and cannot fail. Any call that does I/O or
 *               allocates can meet the statuses from BACKLOG_DAMAGED to BACKLOG_IO.
 *   Failure     BACKLOG_INVALID, BACKLOG_NOT_FOUND and BACKLOG_EXISTS mean that nothing changed.
 *               If a change fails in any other way but BACKLOG_STOPPED, the handle refuses further
 *               work: close it and open the index again.
 *   Ownership   The library keeps no pointer that is passed to it. Each pointer that it hands out
 *               is borrowed, for as long as its function says, and never past backlog_close().
 *   Callbacks   They run on the calling thread, before the call returns, and must not longjmp.
 *   Trust       Updates never read the disk, so the index cannot tell that a removed reference
 *               was never added. A reference is visible where inherited + adds - removes > 0.
 *   Growth      A program built against this header works with every later release. A struct
 *               whose first field is `size` may gain fields at its end: zero it, and set `size`
 *               to its sizeof. Other structs never change. Statuses and flags may be added, so
 *               take any status but BACKLOG_OK for a failure.
 *
 * Words
 *
 *   checkpoint  A numbered batch of updates, whose order does not matter. The first is number 1.
 *   line        A history of one file tree. Its head is its present state.
 *   version     A line's state when the checkpoint of that number closed.
 *   snapshot    A version that is kept.
 *   clone       A line that starts from a snapshot, and inherits its references.
 *   holder      A snapshot or a head.
 */
#ifndef BACKLOG_BACKLOG_H
#define BACKLOG_BACKLOG_H

#include <stddef.h>
#include <stdint.h>

/* The release of this header. backlog_release() gives that of the library. */
#define BACKLOG_RELEASE_MAJOR 1
#define BACKLOG_RELEASE_MINOR 1
#define BACKLOG_RELEASE_PATCH 0

#define BACKLOG_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors -------------------------------------------------------------------------------- */

typedef enum backlog_status {
    BACKLOG_OK = 0,
    BACKLOG_INVALID = 1,     /* A bad argument, or a call at the wrong time. */
    BACKLOG_NOT_FOUND = 2,   /* No such index, line or snapshot. */
    BACKLOG_EXISTS = 3,      /* The line, snapshot or address is taken. */
    BACKLOG_BUSY = 4,        /* Another handle is writing the index. */
    BACKLOG_DAMAGED = 5,     /* Stored bytes are wrong or missing. The message names the file. */
    BACKLOG_UNSUPPORTED = 6, /* A newer format, or a feature that is not handled. */
    BACKLOG_PERMISSION = 7,
    BACKLOG_NO_SPACE = 8,
    BACKLOG_NO_MEMORY = 9,
    BACKLOG_IO = 10,
    BACKLOG_STOPPED = 11, /* A callback asked to stop. The handle is still usable. */
    BACKLOG_INTERNAL = 12,
    BACKLOG_STATUS_ROOM = INT32_MAX /* Never used. It fixes the type's size and range. */
} backlog_status;

/*
 * Describes this thread's last failure, for people: the wording may change. Never null, and valid
 * until this thread's next failure.
 */
BACKLOG_API const char* backlog_error_message(void);

/* Copies `message` for backlog_error_message(), and returns `status`. For libraries on top. */
BACKLOG_API backlog_status backlog_error_set(backlog_status status, const char* message);

/* The library's release, such as "1.2.0". The string is never freed. */
BACKLOG_API const char* backlog_release(void);

/* ---- Values -------------------------------------------------------------------------------- */

/* The host names its lines. An id is free again once its head and snapshots are all dropped. */
typedef struct backlog_line {
    uint64_t id;
} backlog_line;

/* A checkpoint's number, or BACKLOG_HEAD. */
typedef struct backlog_version {
    uint64_t number;
} backlog_version;

#define BACKLOG_HEAD UINT64_MAX

/* Addresses, lengths and file offsets share one unit, which the host chooses: bytes or blocks. */
typedef struct backlog_range {
    uint64_t start;
    uint64_t length;
} backlog_range;

/* Flags of a reference. Bits 16 to 31 are the host's own; the other unnamed bits must be zero. */
enum {
    /* The window counts decoded data and may exceed the extent, all of which it depends on. */
    BACKLOG_COMPRESSED = 1,
    /* The extent is reserved for the file, and holds no data yet. */
    BACKLOG_PREALLOCATED = 2,
    /* The extent holds the file system's own structures, not a file's data. */
    BACKLOG_METADATA = 4
};

/* One use of an extent. Two references are the same only if all their fields are. */
typedef struct backlog_reference {
    uint64_t start;  /* The extent. start + length must not exceed UINT64_MAX. */
    uint64_t length; /* At least 1. */
    uint64_t inode;
    uint64_t offset; /* Where the window begins in the file. */
    uint64_t skip;   /* Where the window begins in the extent. */
    uint64_t used;   /* The window's length. With `skip` and `used` both 0, the whole extent. */
    backlog_line line;
    uint32_t flags;
    uint32_t reserved; /* Zero. */
} backlog_reference;

/* ---- Opening ------------------------------------------------------------------------------- */

typedef struct backlog_index backlog_index;

enum {
    /* Open for writing. Without it the handle reads, and keeps its view until backlog_reload(). */
    BACKLOG_OPEN_WRITE = 1,
    /* Also create the index, with line 0, if the directory is absent or empty. Implies WRITE. */
    BACKLOG_OPEN_CREATE = 2,
    /* Wait for another writer to close, in place of failing with BACKLOG_BUSY. */
    BACKLOG_OPEN_WAIT = 4
};

typedef struct backlog_options {
    uint32_t size;
    uint32_t flags;
    /* A full write store spills to a run, and the checkpoint goes on. 0 means 64 MiB. */
    uint64_t write_store_bytes;
    /* The budget for cached pages of runs, and for aids to searching them. 0 means 64 MiB. */
    uint64_t cache_bytes;
    /* Compaction starts a new partition after this many records. 0 suits the index's size. */
    uint64_t partition_records;
    /* Compaction may use this many threads, the caller's included. 0 means one a core, up to 4. */
    uint64_t threads;
} backlog_options;

/*
 * Opens the index in `directory`. Null `options` open it for reading, with default budgets. The
 * caller owns the handle, which is null after a failure. A new index is durable on return, and is
 * private to its owner.
 *
 *   BACKLOG_NOT_FOUND    There is no index.
 *   BACKLOG_INVALID      There is none to be created, because the directory holds other files.
 *   BACKLOG_BUSY         Another handle is writing it.
 *   BACKLOG_PERMISSION   For writing, the directory is another user's, or a symbolic link.
 *   BACKLOG_UNSUPPORTED  The index's format, or an option that is set, is of a later release.
 */
BACKLOG_API backlog_status backlog_open(const char* directory, const backlog_options* options,
                                        backlog_index** index);

/* Frees the handle, which may be null. Does not commit. Not for use in a callback. */
BACKLOG_API void backlog_close(backlog_index* index);

/*
 * Moves a reading handle's view to the latest commit. On failure it keeps the old view. A writing
 * handle is always current, and is left as it is.
 */
BACKLOG_API backlog_status backlog_reload(backlog_index* index);

/*
 * Deletes an index's files, even damaged ones. Leaves the directory, and anything else in it. Open
 * readers keep their view. Fails with BACKLOG_BUSY while a handle is writing the index.
 */
BACKLOG_API backlog_status backlog_destroy(const char* directory);

/* ---- Updates. None of these reads the disk. ------------------------------------------------ */

/*
 * The heads of the references' lines gain them: all, or none if the call is refused. Fails with
 * BACKLOG_NOT_FOUND if a line has no head. It writes to the disk only when the write store is full.
 */
BACKLOG_API backlog_status backlog_add(backlog_index* index, const backlog_reference* references,
                                       size_t count);

/* The heads of the references' lines lose them, their own or inherited. As backlog_add(). */
BACKLOG_API backlog_status backlog_remove(backlog_index* index, const backlog_reference* references,
                                          size_t count);

/* Closes the open checkpoint, even an empty one, with no I/O. `closed` may be null. */
BACKLOG_API backlog_status backlog_checkpoint(backlog_index* index, backlog_version* closed);

#define BACKLOG_HOST_STATE_BYTES_MAX 65536

/*
 * Makes everything so far durable, atomically, with one sync. Closes the open checkpoint first if
 * it holds updates. `host_state` is copied, and replaces the stored state; null keeps it. Never
 * compacts. A commit that fails with BACKLOG_IO or the like may have taken effect, wholly: open the
 * index again, and its host state tells.
 */
BACKLOG_API backlog_status backlog_commit(backlog_index* index, const void* host_state,
                                          size_t host_state_bytes);

/* The last commit's host state, empty in a new index. Valid until the next commit or reload. */
BACKLOG_API const void* backlog_host_state(const backlog_index* index, size_t* bytes);

/* The last closed checkpoint: number 0 in a new index. */
BACKLOG_API backlog_version backlog_last_checkpoint(const backlog_index* index);

/* ---- Lines and snapshots. None of these does I/O or writes a record. ----------------------- */

/* Starts an empty line. Fails with BACKLOG_EXISTS if the id is in use. */
BACKLOG_API backlog_status backlog_create_line(backlog_index* index, backlog_line line);

/*
 * Keeps `line` as of the last closed checkpoint. `kept` may be null. Fails with BACKLOG_NOT_FOUND
 * if the line has no head, BACKLOG_EXISTS if that version is kept already, and BACKLOG_INVALID
 * before the first checkpoint has closed.
 */
BACKLOG_API backlog_status backlog_snapshot(backlog_index* index, backlog_line line,
                                            backlog_version* kept);

/*
 * Starts line `clone` from a snapshot, which may be dropped afterwards. Fails with BACKLOG_EXISTS
 * if the id is in use, and BACKLOG_NOT_FOUND if there is no such snapshot.
 */
BACKLOG_API backlog_status backlog_clone(backlog_index* index, backlog_line clone,
                                         backlog_line origin, backlog_version version);

/* Its clones stay. Fails with BACKLOG_NOT_FOUND if there is no such snapshot. */
BACKLOG_API backlog_status backlog_drop_snapshot(backlog_index* index, backlog_line line,
                                                 backlog_version version);

/* Drops a line's head. Its snapshots and clones stay. BACKLOG_NOT_FOUND if it has none. */
BACKLOG_API backlog_status backlog_drop_line(backlog_index* index, backlog_line line);

/* Forgets every line, line 0 too, and every reference, so that one commit can rebuild all. */
BACKLOG_API backlog_status backlog_clear(backlog_index* index);

/* ---- Moves --------------------------------------------------------------------------------- */

typedef struct backlog_move {
    backlog_range source;
    uint64_t target;
} backlog_move;

/*
 * Shifts the extents in each source to its target, for all versions, in one step. Sources must
 * not overlap each other, nor may targets. Fails with BACKLOG_INVALID if a held extent lies partly
 * in a source, and with BACKLOG_EXISTS if a target overlaps a held extent that is not moving. Space
 * that was freed in the open checkpoint is free, so take any snapshot of the last one beforehand.
 * Unlike an update, this reads the runs that cover the sources and the targets.
 */
BACKLOG_API backlog_status backlog_move_extents(backlog_index* index, const backlog_move* moves,
                                                size_t count);

/* ---- Holders ------------------------------------------------------------------------------- */

/*
 * Holders have ids from 0 up, without gaps. A line's snapshots are in order, each followed by its
 * clones, and the head comes last. Ids change when lines or snapshots do, and at a reload.
 */
typedef struct backlog_holder {
    backlog_line line;
    backlog_version version;
} backlog_holder;

/* All holders, by id. The array is valid for as long as the ids are. */
BACKLOG_API backlog_status backlog_list_holders(backlog_index* index,
                                                const backlog_holder** holders, uint32_t* count);

/* Fails with BACKLOG_NOT_FOUND if there is no such head or snapshot. */
BACKLOG_API backlog_status backlog_find_holder(backlog_index* index, backlog_holder holder,
                                               uint32_t* id);

/*
 * A set of holder ids, never empty. Within one query, equal sets are the same pointer. A set is
 * valid until ids change or the handle starts another query or move. It belongs to its handle, and
 * so to that handle's thread. Each distinct set takes memory until then, outside the budgets: to
 * bound that under thousands of snapshots, ask for less at a time.
 */
typedef struct backlog_holder_set backlog_holder_set;

typedef struct backlog_holder_span {
    uint32_t first;
    uint32_t end; /* Excluded. */
} backlog_holder_span;

/* How many holders it has. */
BACKLOG_API uint32_t backlog_holder_set_size(const backlog_holder_set* set);

/* 1 or 0. */
BACKLOG_API int backlog_holder_set_contains(const backlog_holder_set* set, uint32_t id);

/*
 * The set as ascending spans with gaps between them: few, however many snapshots there are. They
 * are valid for as long as the set is.
 */
BACKLOG_API const backlog_holder_span* backlog_holder_set_spans(const backlog_holder_set* set,
                                                                size_t* count);

/* A small number that no other valid set has, for indexing a histogram. */
BACKLOG_API uint32_t backlog_holder_set_number(const backlog_holder_set* set);

/* ---- Queries ------------------------------------------------------------------------------- */

/* A reference without its line, and everything that holds it. */
typedef struct backlog_answer {
    uint64_t start;
    uint64_t length;
    uint64_t inode;
    uint64_t offset;
    uint64_t skip;
    uint64_t used; /* Always spelt out, never 0. */
    /* The part of the file that the range asked for stores: all the window if compressed. */
    uint64_t part_offset;
    uint64_t part_length;
    const backlog_holder_set* holders;
    uint32_t flags;
    uint32_t range; /* Which of the query's ranges this answers. */
} backlog_answer;

enum {
    /* Also report references whose window misses the range. Their part is (offset, 0). */
    BACKLOG_QUERY_WHOLE_EXTENT = 1
};

/*
 * Takes a batch of answers, valid during the call, and returns 0 to go on. It may call the
 * functions on holders and sets, and must not otherwise use the handle.
 */
typedef int (*backlog_answer_visitor)(void* context, const backlog_answer* answers, size_t count);

/*
 * Streams the references to each range, uncommitted ones included. Ranges are taken in address
 * order and answered separately, even where they overlap. Within a range, answers ascend by
 * (start, length, inode, offset). A range that runs past the last address ends there, and an empty
 * one is BACKLOG_INVALID, as is a `count` above UINT32_MAX. No answer at all is BACKLOG_OK. A
 * visitor that stops the query gives BACKLOG_STOPPED. After any failure, the answers so far are
 * right but not complete. Many ranges in one call are quicker than a call for each.
 *
 * On a writing handle a query may spill the write store, and can then fail as an update can.
 */
BACKLOG_API backlog_status backlog_query(backlog_index* index, const backlog_range* ranges,
                                         size_t count, uint32_t flags,
                                         backlog_answer_visitor visitor, void* context);

/* ---- Compaction, checks and statistics ----------------------------------------------------- */

/*
 * Hears how far long work has come, in units of its own, and returns 0 to go on. It must not use
 * the handle.
 */
typedef int (*backlog_progress)(void* context, uint64_t done, uint64_t total);

/* Whether compaction would now pay for itself. Does no I/O: ask after each commit. */
BACKLOG_API int backlog_compaction_due(const backlog_index* index);

typedef uint32_t backlog_compaction;

enum {
    /* Only the work that is due. */
    BACKLOG_COMPACT_DUE = 0,
    /* Every partition that has new records, or may have records to purge. */
    BACKLOG_COMPACT_ALL = 1
};

/*
 * Merges runs, joins From with To, and purges what no holder needs. Answers do not change, and
 * readers go on meanwhile. Fails with BACKLOG_INVALID unless all changes are committed. The result
 * is durable without a commit. `progress` may be null; a stop keeps the finished partitions.
 */
BACKLOG_API backlog_status backlog_compact(backlog_index* index, backlog_compaction how,
                                           backlog_progress progress, void* context);

/*
 * Reads every run from the disk, and checks its checksums, order and index. Fails with
 * BACKLOG_DAMAGED at the first fault. Changes nothing. `progress` may be null.
 */
BACKLOG_API backlog_status backlog_check(backlog_index* index, backlog_progress progress,
                                         void* context);

#define BACKLOG_PAGE_BYTES 4096

typedef struct backlog_stats {
    uint32_t size;
    uint32_t format_version;

    /* The index, as this handle sees it. */
    uint64_t checkpoints;
    uint64_t commits;
    uint64_t heads;
    uint64_t snapshots;
    uint64_t zombies;    /* Dropped snapshots that clones still inherit from. */
    uint64_t partitions; /* Each is one compacted run. */
    uint64_t young_runs; /* Runs that are not yet merged into the partitions. */
    uint64_t from_records;
    uint64_t to_records;
    uint64_t combined_records;
    uint64_t write_store_records;
    uint64_t deletion_ranges;
    uint64_t index_bytes;

    /* This handle's work since it opened. A page that is touched in part counts whole. */
    uint64_t records_flushed; /* Updates that reached a run. */
    uint64_t records_pruned;  /* Updates that cancelled within their checkpoint. */
    uint64_t pages_read;
    uint64_t pages_written;
    uint64_t syncs;
} backlog_stats;

/* Fills the caller's struct, up to its `size`. Fields that this release lacks are left alone. */
BACKLOG_API backlog_status backlog_get_stats(const backlog_index* index, backlog_stats* stats);

#ifdef __cplusplus
}
#endif

#endif
