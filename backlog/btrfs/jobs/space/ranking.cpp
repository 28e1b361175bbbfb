// Ranks paths by their space across all snapshots.
#include "btrfs/view/path_sizes.h"
#include "btrfs/view/space.h"

namespace backlog::btrfs {
namespace {

struct Ranking : backlog_btrfs_ranking {
    std::optional<Location> source;
    std::unique_ptr<PathTree> tree;
    std::vector<PathTree::Id> rows;
    std::string last_path;
};

std::unique_ptr<Ranking> rank_paths(Volume& volume) {
    auto ranking = std::make_unique<Ranking>();
    const std::optional<Location>& source = ranking->source = locate_source(volume);
    const PathTree& tree = *(ranking->tree = measure_paths(volume, source));
    const bool is_file = source && source->entry && !source->entry->is_directory;
    if (const std::optional<PathTree::Id> top = tree.find(source ? source->whole : "", !is_file)) {
        ranking->size = tree[*top].sizes.size;
        ranking->live = tree[*top].sizes.live;
        ranking->rows = tree.subtree(*top);
        std::erase(ranking->rows, PathTree::top);
        std::ranges::stable_sort(ranking->rows, std::greater(),
                                 [&](PathTree::Id node) { return tree[node].sizes.size; });
    }
    ranking->count = ranking->rows.size();
    ranking->within = source && !source->whole.empty() ? source->whole.c_str() : nullptr;
    return ranking;
}

}  // namespace
}  // namespace backlog::btrfs

backlog_status backlog_btrfs_rank_paths(backlog_btrfs* volume, backlog_btrfs_ranking** ranking) {
    return backlog::btrfs::serve_result(volume, ranking,
                                        [&] { return backlog::btrfs::rank_paths(*volume); });
}

backlog_status backlog_btrfs_ranked_path(backlog_btrfs_ranking* ranking, size_t rank,
                                         backlog_btrfs_path_space* path) {
    return backlog::guard([&] {
        auto& own = static_cast<backlog::btrfs::Ranking&>(backlog::required(ranking, "ranking"));
        backlog::require(rank < own.count, "the ranking has fewer rows");
        const auto& node = (*own.tree)[own.rows[rank]];
        own.last_path = own.tree->path(own.rows[rank]);
        backlog::required(path, "path") = {own.last_path.c_str(),
                                           node.sizes.size,
                                           node.sizes.raw_size,
                                           node.sizes.exclusive,
                                           node.sizes.live,
                                           node.is_directory,
                                           !node.is_directory && !node.is_present};
    });
}

void backlog_btrfs_ranking_free(backlog_btrfs_ranking* ranking) {
    delete static_cast<backlog::btrfs::Ranking*>(ranking);
}
