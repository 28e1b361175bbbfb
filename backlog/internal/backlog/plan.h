/*
 * Planning on top of the index: space accounting, defragmentation and evacuation.
 *
 * Read this first
 *
 *   Purity      These calls change nothing and know no file system. The host carries plans out.
 *   Results     A call that takes an index runs queries on it, and returns a struct that owns all
 *               it points to. Free it with its own function, which accepts null. It outlives the
 *               index, but its holder ids mean what they meant when it was made.
 *   Extents     Space is held and freed in whole extents, which must not overlap each other. An
 *               extent's holders are those of all its references together.
 *   Sizes       All sizes are in the host's unit.
 *   Callbacks   They return 0 to go on; anything else ends the call with BACKLOG_STOPPED. They may
 *               call the functions on holders, and must not otherwise use the index.
 */
#ifndef BACKLOG_PLAN_H
#define BACKLOG_PLAN_H

#include <backlog/backlog.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Values -------------------------------------------------------------------------------- */

/* Holder ids, as ascending spans with gaps between them. */
typedef struct backlog_holders {
    const backlog_holder_span* spans;
    uint32_t span_count;
    uint32_t count; /* Of holders. */
} backlog_holders;

/* One holder's copy of an inode. */
typedef struct backlog_file {
    uint64_t inode;
    uint32_t holder;
    uint32_t reserved; /* Zero. */
} backlog_file;

typedef struct backlog_amount {
    uint64_t data;
    uint64_t metadata;
    /* The same on the devices, with copies and parity. */
    uint64_t raw_data;
    uint64_t raw_metadata;
} backlog_amount;

/* An extent that starts in `range` takes length * stripes / data_stripes on the devices. */
typedef struct backlog_redundancy {
    backlog_range range;
    uint32_t stripes;
    uint32_t data_stripes;
    uint32_t permanent; /* If set, its space stays taken even when nothing holds it. */
} backlog_redundancy;

/* Data that the index does not know, since it lies inside a block of metadata. */
typedef struct backlog_inlined {
    uint64_t block; /* An address where it lies. */
    uint64_t length;
    uint64_t inode;
    uint64_t used; /* Its length in the file. */
    backlog_holders holders;
    uint32_t flags; /* BACKLOG_COMPRESSED. */
} backlog_inlined;

/* What to measure. A null scope, like a zeroed one, is everything. */
typedef struct backlog_scope {
    uint32_t size;
    /* Only extents that touch these ranges, each once and whole. Null means all addresses. */
    const backlog_range* ranges;
    size_t range_count;
    /* Holders to treat as already dropped. */
    const uint32_t* ignored;
    size_t ignored_count;
    /* In any order, not overlapping. Elsewhere, raw sizes equal logical ones. */
    const backlog_redundancy* redundancy;
    size_t redundancy_count;
    /*
     * A number for each holder id. Holders with the same number mean the same file by one inode,
     * as a line and its snapshots do. Null puts all in family 0.
     */
    const uint32_t* families;
    /* Each of these counts as one more data extent, whatever the ranges. */
    const backlog_inlined* inlined;
    size_t inlined_count;
} backlog_scope;

/* ---- Space by holder ----------------------------------------------------------------------- */

/* All the extents that have exactly these holders. */
typedef struct backlog_bin {
    backlog_holders holders;
    backlog_amount amount;
    uint32_t permanent; /* See backlog_redundancy. No drop frees such a bin. */
} backlog_bin;

typedef struct backlog_usage {
    backlog_amount referenced;
    backlog_amount exclusive; /* What dropping this holder alone frees. */
} backlog_usage;

typedef struct backlog_space {
    backlog_amount total;
    const backlog_bin* bins; /* The histogram. */
    size_t bin_count;
    const backlog_usage* usage; /* By holder id. */
    size_t holder_count;
} backlog_space;

typedef struct backlog_binned_extent {
    backlog_range range;
    uint32_t bin;   /* Its place in the finished backlog_space's `bins`. */
    uint32_t flags; /* Those of its references, ORed. */
} backlog_binned_extent;

/* Takes a batch of extents in address order, valid during the call. */
typedef int (*backlog_extent_visitor)(void* context, const backlog_binned_extent* extents,
                                      size_t count);

/* Measures in one pass. `visitor` may be null. */
backlog_status backlog_measure_space(backlog_index* index, const backlog_scope* scope,
                                     backlog_extent_visitor visitor, void* context,
                                     backlog_space** space);

void backlog_space_free(backlog_space* space);

/* What dropping all these holders frees. An id may repeat. */
backlog_status backlog_reclaim(const backlog_space* space, const uint32_t* holders, size_t count,
                               backlog_amount* freed);

/*
 * Drops `candidates` in order. freed[i], one of `count`, is what candidates 0 to i free together.
 * `*enough` is the length of the shortest prefix that frees `need` of data plus metadata, or
 * SIZE_MAX if even all of them do not. `freed` and `enough` may each be null.
 */
backlog_status backlog_reclaim_in_order(const backlog_space* space, const uint32_t* candidates,
                                        size_t count, uint64_t need, backlog_amount* freed,
                                        size_t* enough);

/* Holders that can only be dropped together. */
typedef struct backlog_offer {
    const uint32_t* holders;
    uint32_t holder_count;
    /* Offers of one chain are versions of one thing, so that those which share are neighbours. */
    uint32_t chain;
} backlog_offer;

typedef enum backlog_order {
    /*
     * As few offers as possible, and among equals the oldest. That is exact if each bin's offers
     * are neighbours in one chain, and the offers times the choice come to no more than 16 million.
     * Beyond that it is a good choice, of which no offer is needless.
     */
    BACKLOG_ORDER_FEWEST = 0,
    BACKLOG_ORDER_OLDEST = 1 /* The first offers, until they are enough. */
} backlog_order;

/*
 * Chooses among `offers`, which come oldest first and have no holder in common, so that dropping
 * the choice frees `need` of data plus metadata. Sets each of the `count` bytes of `chosen` to 1 or
 * 0. If even all offers would not do, chooses all.
 */
backlog_status backlog_choose(const backlog_space* space, const backlog_offer* offers, size_t count,
                              uint64_t need, backlog_order order, uint8_t* chosen);

/* Clears `chosen` for each offer that holds nothing of what the choice frees. */
backlog_status backlog_unchoose_idle(const backlog_space* space, const backlog_offer* offers,
                                     size_t count, uint8_t* chosen);

/* ---- Space by file. These count data extents only. ----------------------------------------- */

/* An inode, through all the holders of its family. */
typedef struct backlog_file_space {
    uint64_t inode;
    uint32_t family;
    backlog_holders holders; /* Those in which it refers to the extents counted here. */
    uint64_t size;           /* Its extents, each once and whole. */
    uint64_t raw_size;
    uint64_t pinned; /* The parts of them that nothing can read. */
} backlog_file_space;

typedef struct backlog_files {
    const backlog_file_space* files;
    size_t count;
    uint64_t total; /* How many there would be with no limit. */
    /* With each extent counted once. */
    uint64_t size;
    uint64_t pinned;
} backlog_files;

/*
 * The `limit` inodes with the largest `pinned`, in that order, over only the extents that have
 * pinned parts. An extent pins its length less the union of its windows. For a compressed one that
 * is a lower bound.
 */
backlog_status backlog_measure_pinned(backlog_index* index, const backlog_scope* scope,
                                      size_t limit, backlog_files** files);

void backlog_files_free(backlog_files* files);

/* Copies of one inode, outside the files asked about, that each hold the same of their extents. */
typedef struct backlog_sharer {
    uint64_t inode;
    backlog_holders holders;
    uint64_t size;
} backlog_sharer;

typedef struct backlog_sharing {
    uint64_t file_count;    /* With each holder's copy counted. */
    backlog_holders owners; /* The holders of those. */
    uint64_t mapped;        /* The files' windows added up: their size without holes. */
    uint64_t size;          /* Their extents, each once and whole. */
    uint64_t exclusive;     /* Those that nothing else holds: what deleting the files frees. */
    uint64_t compressed;    /* The part of `size` that is compressed. */
    uint64_t preallocated;  /* The part of `size` that is reserved for them and not written. */
    uint64_t raw_size;
    uint64_t raw_exclusive;
    /* Who else holds them, largest first. */
    const backlog_sharer* sharers;
    size_t sharer_count;
    /* Their extents by all holders: usage[h].referenced is how much of them holder h keeps. */
    const backlog_space* space;
} backlog_sharing;

/* Several holders' copies of an inode. */
typedef struct backlog_copies {
    uint64_t inode;
    backlog_holders holders;
    uint32_t outlives; /* If set, they have another name, so deleting this one frees nothing. */
} backlog_copies;

/*
 * Measures `files` as one group. A host that knows where their extents lie passes that as the
 * scope's ranges, and spares a pass over the whole index.
 */
backlog_status backlog_measure_sharing(backlog_index* index, const backlog_scope* scope,
                                       const backlog_copies* files, size_t count,
                                       backlog_sharing** sharing);

void backlog_sharing_free(backlog_sharing* sharing);

/* ---- Defragmentation ----------------------------------------------------------------------- */

/*
 * A fragment is a stretch of a file, holes aside, that is contiguous on disk. A plan is a list of
 * jobs. A job fills new contiguous segments with pieces of old extents, and repoints files at
 * them. Once a plan is carried out, the same request plans nothing, unless a budget held it back.
 */

typedef enum backlog_policy {
    /*
     * Keeps all sharing, and lays the named files out together with the live files that share
     * much of their data. A job must lower the fragments of all live files together or, leaving
     * those level, of all snapshots. So no sequence of requests can move blocks back and forth.
     */
    BACKLOG_KEEP_SHARING = 0,
    /* Keeps all sharing, and makes the named files contiguous at others' cost, first one first. */
    BACKLOG_FAVOUR_NAMED = 1,
    /* Gives each named file its own contiguous copy of what it shares, within a budget. */
    BACKLOG_DUPLICATE = 2
} backlog_policy;

/* Flags of a mapping, beside BACKLOG_COMPRESSED and BACKLOG_PREALLOCATED. */
enum {
    /* The host cannot repoint this mapping, so its extent stays. */
    BACKLOG_MAPPING_FIXED = 256,
    /* The host can only repoint this mapping if its end is also the end of a segment. */
    BACKLOG_MAPPING_ENDS_SEGMENT = 512
};

/* An entry of a file's extent list. The fields are a reference's, with `used` spelt out. */
typedef struct backlog_mapping {
    uint64_t start;
    uint64_t length;
    uint64_t offset;
    uint64_t skip;
    uint64_t used;
    uint32_t flags;
    uint32_t reserved; /* Zero. */
} backlog_mapping;

/* A compressed extent is read whole, so two that lie side by side are one fragment. */
uint64_t backlog_count_fragments(const backlog_mapping* mappings, size_t count);

typedef struct backlog_listing {
    const backlog_mapping* mappings; /* By ascending offset. A file may have none. */
    size_t count;
    /* Holders whose copies of the inode are known to be the same. They are not asked about. */
    backlog_holders alike;
} backlog_listing;

/* Fills in a zeroed listing, which stays valid until the next call. */
typedef int (*backlog_mapping_lister)(void* context, backlog_file file, backlog_listing* listing);

/* A window of an old extent, and where in its segment it goes. */
typedef struct backlog_piece {
    backlog_range extent;
    uint64_t skip;
    uint64_t length;
    uint64_t at;
} backlog_piece;

/* In each of `files`, `length` at `offset` is to refer to the segment from `at` on. */
typedef struct backlog_repoint {
    const backlog_copies* files;
    size_t file_count;
    uint64_t offset;
    uint64_t at;
    uint64_t length;
} backlog_repoint;

typedef struct backlog_segment {
    uint64_t target; /* Its address, if the request lists free space. */
    uint64_t length;
    uint64_t stored; /* Its size on disk: `length`, or an allowance if it is compressed. */
    uint64_t likely; /* The same, if its data compresses as well as before. */
    uint32_t flags;  /* BACKLOG_COMPRESSED if it is to be written so. */
    const backlog_piece* pieces; /* By `at`, without gaps. */
    size_t piece_count;
    const backlog_repoint* repoints; /* Those of the same files are together, by offset. */
    size_t repoint_count;
} backlog_segment;

/* Files that have the same extents, as they were listed. Their repoints have the same `files`. */
typedef struct backlog_extent_list {
    const backlog_copies* files;
    size_t file_count;
    const backlog_mapping* mappings;
    size_t mapping_count;
} backlog_extent_list;

/* Jobs do not depend on each other. One that is left half done holds old and new space both. */
typedef struct backlog_job {
    const backlog_segment* segments; /* To be written in this order, and near each other. */
    size_t segment_count;
    const backlog_extent_list* lists; /* All that it repoints. */
    size_t list_count;
    /* If set, the pieces are copied, and only the repointed files leave the old extents. */
    int duplicates;
    uint64_t gain; /* Fragments removed from the files that the policy cares for. */
    uint64_t written;
    uint64_t freed;
    uint64_t peak; /* The most extra space that it holds at any time. */
} backlog_job;

typedef enum backlog_verdict {
    BACKLOG_VERDICT_PLANNED = 0,     /* A job repoints it. */
    BACKLOG_VERDICT_SETTLED = 1,     /* It is as contiguous as the policy can make it. */
    BACKLOG_VERDICT_FIXED = 2,       /* Its fragments are extents that cannot move. */
    BACKLOG_VERDICT_NOT_WORTH = 3,   /* Too much to write for the fragments removed. */
    BACKLOG_VERDICT_DECLINED = 4,    /* By the judge. */
    BACKLOG_VERDICT_OVER_BUDGET = 5, /* The request's, or the judge's. */
    BACKLOG_VERDICT_NO_ROOM = 6,     /* No free range is long enough. */
    BACKLOG_VERDICT_TOO_FEW = 7      /* It has fewer fragments than the request asks for. */
} backlog_verdict;

/*
 * Lets the host weigh costs of its own. Leaving `*verdict` at BACKLOG_VERDICT_PLANNED commits the
 * job to the plan. The job stays where it is until the plan is freed.
 */
typedef int (*backlog_job_judge)(void* context, const backlog_job* job, backlog_verdict* verdict);

enum {
    /*
     * The host moves extents with backlog_move_extents(), so each piece is a whole extent, except
     * in a job that duplicates. Such a job repoints one named file, which must be in a head.
     * Snapshots follow a move by themselves, so only live and named files are listed and weighed.
     * Without this flag the host copies windows, and can repoint any file, in snapshots too. It
     * then gives the preallocated windows of a segment their place, and leaves them unwritten.
     */
    BACKLOG_DEFRAG_MOVES_EXTENTS = 1
};

typedef struct backlog_defrag_request {
    uint32_t size;
    uint32_t flags;
    backlog_policy policy;
    uint64_t budget; /* The most space that BACKLOG_DUPLICATE may add. */

    const backlog_file* files; /* The named files. */
    size_t file_count;
    /* Null, or each one's fragments. That spares listing those which have too few. */
    const uint64_t* fragments;
    /* A named file with fewer is changed only along with one that it shares data with. */
    uint64_t fragments_min;
    const uint32_t* ignored; /* Holders to treat as already dropped. */
    size_t ignored_count;
    const uint32_t* live; /* The holders that are in use. Null means the heads. */
    size_t live_count;

    /* Where segments may go. Null leaves that to the host. */
    const backlog_range* free_space;
    size_t free_count;

    uint64_t fragment_worth;        /* The most to write to remove one fragment. 0: no limit. */
    uint64_t segment_length_max;    /* 0: no limit. */
    uint64_t compressed_length_max; /* What one compressed extent holds. 0: leave them alone. */
    uint64_t block_length;          /* What a compressed extent is rounded up to. 0 means 1. */

    backlog_mapping_lister list;
    backlog_job_judge judge; /* May be null. A declined job is offered again if others pass. */
    void* context;
} backlog_defrag_request;

typedef struct backlog_outcome {
    backlog_file file;
    backlog_holders holders; /* The file's own, and unless it is named, others that fare alike. */
    uint64_t fragments_before;
    uint64_t fragments_after; /* Fewer if segments happen to adjoin. */
    uint64_t repointed;       /* How much of the file. */
    backlog_verdict verdict;
    backlog_verdict remainder; /* Why `fragments_after` is no lower. Never PLANNED. */
    int named;
} backlog_outcome;

typedef struct backlog_defrag_plan {
    const backlog_job* jobs;
    size_t job_count;
    /* The named files, once each and in order, then all others that a job repoints. */
    const backlog_outcome* outcomes;
    size_t outcome_count;
    uint64_t written;
    uint64_t freed;
    uint64_t peak;
} backlog_defrag_plan;

backlog_status backlog_plan_defrag(backlog_index* index, const backlog_defrag_request* request,
                                   backlog_defrag_plan** plan);

void backlog_defrag_plan_free(backlog_defrag_plan* plan);

/* ---- Evacuation ---------------------------------------------------------------------------- */

/* A reference whose extent moves, and everything that holds it. */
typedef struct backlog_moved_reference {
    backlog_mapping mapping; /* As it is before the move. */
    uint64_t inode;
    uint64_t target; /* The extent's new start. */
    backlog_holders holders;
} backlog_moved_reference;

typedef struct backlog_evacuation {
    uint64_t length;   /* Of all the extents that touch the range. */
    uint64_t unplaced; /* The part that found no room. Unless it is 0, the lists are empty. */
    const backlog_move* moves; /* By source, for backlog_move_extents(). */
    size_t move_count;
    const backlog_moved_reference* references; /* By address. */
    size_t reference_count;
} backlog_evacuation;

/*
 * Plans to empty `range` into the part of `free_space` that lies outside it, keeping neighbours
 * together where there is room. Reads only that range of the index.
 */
backlog_status backlog_plan_evacuation(backlog_index* index, backlog_range range,
                                       const backlog_range* free_space, size_t free_count,
                                       backlog_evacuation** plan);

void backlog_evacuation_free(backlog_evacuation* plan);

#ifdef __cplusplus
}
#endif

#endif
