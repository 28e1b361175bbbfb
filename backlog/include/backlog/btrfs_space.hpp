// Inline C++20 conveniences over btrfs_space.h, and as unstable as it is.
#pragma once

#include <backlog/btrfs_space.h>
#include <backlog/btrfs.hpp>
#include <backlog/plan.hpp>

namespace backlog {

// For planned(): planned<backlog_btrfs_ranking, FreeBtrfs>(backlog_btrfs_rank_paths, volume).
struct FreeBtrfs {
    void operator()(backlog_btrfs_candidates* list) const { backlog_btrfs_candidates_free(list); }
    void operator()(backlog_btrfs_ranking* ranking) const { backlog_btrfs_ranking_free(ranking); }
    void operator()(backlog_btrfs_layout* layout) const { backlog_btrfs_layout_free(layout); }
};

}  // namespace backlog
