/*
 * The paths of a btrfs volume: their space across all snapshots, and how two subvolumes differ.
 *
 * The notes of btrfs_space.h hold here too.
 */
#ifndef BACKLOG_BTRFS_PATHS_H
#define BACKLOG_BTRFS_PATHS_H

#include <backlog/btrfs.h>
#include <backlog/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The tree of paths --------------------------------------------------------------------- */

/*
 * Every path that has data in any subvolume. Nodes are numbered, and 0 is the top level. A file
 * stands under the leader of the oldest branch that holds the data there. A leader that is a
 * snapshot goes by the pattern of its series, such as "backups/home.*", which stays as it is when
 * the next one arrives.
 */
typedef struct backlog_btrfs_path_tree {
    size_t node_count;
    uint32_t focus;     /* The node of the path that was asked for. */
    const char* within; /* That path from the top level, or null for the whole volume. */
} backlog_btrfs_path_tree;

/* A file or a directory, in all its versions. Each extent counts once in each figure. */
typedef struct backlog_btrfs_node {
    const char* name; /* Not terminated. */
    size_t name_length;
    uint32_t parent;
    uint32_t child_count;
    uint64_t size;
    uint64_t raw_size;
    uint64_t exclusive; /* What no other path holds. */
    uint64_t live;      /* What a branch's leader holds, anywhere. Snapshots alone keep the rest. */
    uint64_t share;     /* With each extent split equally among its paths. Shares add up. */
    uint8_t directory;
    uint8_t deleted; /* Only snapshots still have it. */
} backlog_btrfs_node;

enum {
    BACKLOG_BTRFS_PATHS_WITH_HOLDERS = 1, /* For backlog_btrfs_find_holding(). */
    BACKLOG_BTRFS_PATHS_WHOLE_VOLUME = 2  /* A null path means the top level. */
};

/*
 * Measures all paths. What lies at or under `path` stands there, even if it is a snapshot of
 * something else, or was inherited. Null means the source, if that is below its mount point.
 */
backlog_status backlog_btrfs_measure_paths(backlog_btrfs* volume, const char* path, uint32_t flags,
                                           backlog_btrfs_path_tree** tree);

void backlog_btrfs_path_tree_free(backlog_btrfs_path_tree* tree);

backlog_status backlog_btrfs_get_node(const backlog_btrfs_path_tree* tree, uint32_t id,
                                      backlog_btrfs_node* node);

/* The path from the top level. It is valid until the next call. */
backlog_status backlog_btrfs_spell_node(backlog_btrfs_path_tree* tree, uint32_t id,
                                        const char** path);

typedef enum backlog_btrfs_sort {
    BACKLOG_BTRFS_BY_SIZE = 0, /* Of a change: added and removed together. */
    BACKLOG_BTRFS_BY_RAW_SIZE = 1,
    BACKLOG_BTRFS_BY_EXCLUSIVE = 2,
    BACKLOG_BTRFS_BY_SNAPSHOTS_ONLY = 3,
    BACKLOG_BTRFS_BY_SHARE = 4,
    BACKLOG_BTRFS_BY_PATH = 5,
    BACKLOG_BTRFS_BY_ADDED = 6,
    BACKLOG_BTRFS_BY_REMOVED = 7
} backlog_btrfs_sort;

/* Which rows to give: the largest first, and equals in the order of their paths. */
typedef struct backlog_btrfs_cut {
    backlog_btrfs_sort sort;
    uint64_t depth_min; /* 0 is the path itself. The top level is never a row. */
    uint64_t depth_max;
    size_t limit;
    const char* containing; /* Unless null, only names that have this in them, in either case. */
} backlog_btrfs_cut;

typedef struct backlog_btrfs_ranking {
    const uint32_t* nodes;
    size_t count;
    size_t total; /* How many there would be with no limit. */
} backlog_btrfs_ranking;

/* Ranks what lies at or under a node. The result is valid until the next call. */
backlog_status backlog_btrfs_rank_nodes(backlog_btrfs_path_tree* tree, uint32_t id,
                                        const backlog_btrfs_cut* cut,
                                        backlog_btrfs_ranking* ranking);

typedef struct backlog_btrfs_holding {
    /* A node's extents by holders, for backlog_choose() and backlog_reclaim(). Only its bins and
     * its count of holders are set, and of the amounts only the data. */
    backlog_space space;
    backlog_holders holders; /* All that hold any of them, under any name. */
    /* How many files elsewhere have any of them, and the one that has most. */
    size_t other_count;
    uint32_t other;
    uint64_t other_shared;
} backlog_btrfs_holding;

/* Says who holds a node. The result is valid until the next call. */
backlog_status backlog_btrfs_find_holding(backlog_btrfs_path_tree* tree, uint32_t id,
                                          backlog_btrfs_holding* holding);

/*
 * Fills `holders` with those of each of `count` nodes, in the time that one question takes. Their
 * spans are valid until the next call.
 */
backlog_status backlog_btrfs_list_holders(backlog_btrfs_path_tree* tree, const uint32_t* ids,
                                          size_t count, backlog_holders* holders);

/* ---- Differences --------------------------------------------------------------------------- */

typedef struct backlog_btrfs_comparison {
    uint32_t size;
    /* Null means the newest snapshot that came before the other, in its history. */
    const char* old_subvolume;
    int64_t created_by; /* Unless 0, that snapshot is of this time or before. */
    /* Without an old one, this may also be a path in a subvolume, or null for the source. */
    const char* new_subvolume;
    const char* path; /* Unless null, only what lies there. */
    backlog_btrfs_cut cut;
} backlog_btrfs_comparison;

typedef enum backlog_btrfs_change_kind {
    BACKLOG_BTRFS_ADDED = 0,
    BACKLOG_BTRFS_REMOVED = 1,
    BACKLOG_BTRFS_MODIFIED = 2, /* A file with other data, or a directory with changes in it. */
    BACKLOG_BTRFS_RENAMED = 3
} backlog_btrfs_change_kind;

typedef struct backlog_btrfs_change {
    const char* path;     /* Within the subvolume. */
    const char* old_path; /* Null if it had no other. */
    backlog_btrfs_change_kind kind;
    uint8_t directory;
    /* Whole extents that only the new subvolume holds, and only the old. */
    uint64_t added;
    uint64_t removed;
} backlog_btrfs_change;

typedef struct backlog_btrfs_changes {
    uint32_t old_holder;
    uint32_t new_holder;
    const char* within; /* The path that they are limited to, or null. */
    size_t count;
    size_t total; /* How many there would be with no limit. */
    /* Of all that lies there, whatever the cut. */
    uint64_t added;
    uint64_t removed;
    uint64_t files[4]; /* By kind. */
} backlog_btrfs_changes;

/* Compares data and names. Owners, modes, times and attributes do not count. */
backlog_status backlog_btrfs_compare(backlog_btrfs* volume,
                                     const backlog_btrfs_comparison* comparison,
                                     backlog_btrfs_changes** changes);

/* Spells a row out. Its text is valid until the next call. */
backlog_status backlog_btrfs_get_change(backlog_btrfs_changes* changes, size_t rank,
                                        backlog_btrfs_change* change);

void backlog_btrfs_changes_free(backlog_btrfs_changes* changes);

#ifdef __cplusplus
}
#endif

#endif
