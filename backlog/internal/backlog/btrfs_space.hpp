// Inline C++20 conveniences over btrfs_space.h and btrfs_paths.h.
#pragma once

#include <backlog/btrfs_paths.h>
#include <backlog/btrfs_space.h>
#include <backlog/btrfs.hpp>
#include <backlog/plan.hpp>

namespace backlog {

// For planned(): planned<backlog_btrfs_overview, FreeBtrfs>(backlog_btrfs_take_overview, volume).
struct FreeBtrfs {
    void operator()(backlog_btrfs_candidates* list) const { backlog_btrfs_candidates_free(list); }
    void operator()(backlog_btrfs_overview* all) const { backlog_btrfs_overview_free(all); }
    void operator()(backlog_btrfs_path_tree* tree) const { backlog_btrfs_path_tree_free(tree); }
    void operator()(backlog_btrfs_changes* changes) const { backlog_btrfs_changes_free(changes); }
    void operator()(backlog_btrfs_layout* layout) const { backlog_btrfs_layout_free(layout); }
};

// A measured tree of paths.
class MeasuredTree {
public:
    MeasuredTree(backlog_btrfs* volume, const char* path, uint32_t flags = 0)
        : tree_(planned<backlog_btrfs_path_tree, FreeBtrfs>(backlog_btrfs_measure_paths, volume,
                                                            path, flags)) {}

    const backlog_btrfs_path_tree* operator->() const { return tree_.get(); }

    backlog_btrfs_node operator[](uint32_t id) const {
        backlog_btrfs_node node{};
        check(backlog_btrfs_get_node(tree_.get(), id, &node));
        return node;
    }

    [[nodiscard]] std::string path(uint32_t id) const {
        const char* text = nullptr;
        check(backlog_btrfs_spell_node(tree_.get(), id, &text));
        return text;
    }

    // `total` is set to how many there are before the limit.
    std::vector<uint32_t> rank(uint32_t id, const backlog_btrfs_cut& cut,
                               size_t* total = nullptr) const {
        backlog_btrfs_ranking ranking{};
        check(backlog_btrfs_rank_nodes(tree_.get(), id, &cut, &ranking));
        if (total != nullptr) {
            *total = ranking.total;
        }
        return {ranking.nodes, ranking.nodes + ranking.count};
    }

    [[nodiscard]] std::vector<uint32_t> children(uint32_t id, backlog_btrfs_sort sort,
                                                 size_t limit = SIZE_MAX) const {
        return rank(id, {sort, 1, 1, limit});
    }

    // Valid until the next call.
    [[nodiscard]] backlog_btrfs_holding holding(uint32_t id) const {
        backlog_btrfs_holding found{};
        check(backlog_btrfs_find_holding(tree_.get(), id, &found));
        return found;
    }

    // Those of each node. Their spans are valid until the next call.
    [[nodiscard]] std::vector<backlog_holders> holders(std::span<const uint32_t> ids) const {
        std::vector<backlog_holders> found(ids.size());
        check(backlog_btrfs_list_holders(tree_.get(), ids.data(), ids.size(), found.data()));
        return found;
    }

private:
    std::unique_ptr<backlog_btrfs_path_tree, FreeBtrfs> tree_;
};

}  // namespace backlog
