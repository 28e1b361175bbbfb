// Space by path, across all snapshots.
//
// Each extent is charged once to every path that holds it, and once to every directory above those.
// It is exclusive to the deepest node that they all lie under, and to that node's ancestors.
#include "btrfs/view/families.h"
#include "btrfs/view/space.h"
#include "btrfs/view/path_text.h"

#include <cstring>
#include <deque>
#include <unordered_map>

namespace backlog::btrfs {
namespace {

// A sum to which each extent adds at most once.
struct Sum {
    uint64_t bytes = 0;
    uint64_t raw_bytes = 0;
    uint64_t last_extent = UINT64_MAX;
};

struct Node {
    std::string path;
    Node* parent = nullptr;  // Null for the top level.
    bool directory = true;
    bool in_leader = false;
    Sum size;
    Sum live;
    uint64_t exclusive = 0;
};

// A name can be a file in one snapshot and a directory in another: those are two nodes.
class PathTree {
public:
    // The top level comes first.
    [[nodiscard]] const std::deque<Node>& nodes() const { return nodes_; }

    Node* file(std::string_view path) {
        if (const auto found = files_.find(path); found != files_.end()) {
            return found->second;
        }
        const std::string_view above = directory_of(path);
        Node* parent = above.empty() ? &nodes_.front() : directory(above);
        return add(path, parent, false);
    }

private:
    static constexpr size_t none = std::string_view::npos;

    Node* directory(std::string_view path) {
        if (const auto found = directories_.find(path); found != directories_.end()) {
            return found->second;
        }
        Node* node = &nodes_.front();
        for (size_t end = 0; end != none;) {
            end = path.find('/', end + 1);
            const auto found = directories_.find(path.substr(0, end));
            node =
                found != directories_.end() ? found->second : add(path.substr(0, end), node, true);
        }
        return node;
    }

    Node* add(std::string_view path, Node* parent, bool directory) {
        Node& node = nodes_.emplace_back(Node{std::string(path), parent, directory});
        (directory ? directories_ : files_).emplace(node.path, &node);
        return &node;
    }

    std::deque<Node> nodes_{1};
    std::unordered_map<std::string_view, Node*> files_;
    std::unordered_map<std::string_view, Node*> directories_;
};

// An ancestor's path is shorter, so the longer of two can never be the common one.
Node* common_ancestor(Node* one, Node* other) {
    while (one != other) {
        Node*& longer = one->path.size() >= other->path.size() ? one : other;
        longer = longer->parent;
    }
    return one;
}

class Tally {
public:
    Tally(Volume& volume, PathTree& tree) : volume_(volume), families_(volume), tree_(tree) {}

    // Takes answers in the order of a query.
    void add(const backlog_answer& answer) {
        if (answer.start != extent_.start) {
            close_extent();
            extent_ = {answer.start, answer.length};
            const Chunk* chunk = volume_.view().chunks->find(answer.start);
            raw_length_ = chunk == nullptr
                              ? answer.length
                              : answer.length * chunk->stripes.size() / chunk->data_cells();
        } else if (answer.inode != inode_) {
            close_inode();
        }
        inode_ = answer.inode;
        holders_ = unite(holders_, spans(answer.holders));
    }

    void close_extent() {
        close_inode();
        for (; common_ != nullptr; common_ = common_->parent) {
            common_->exclusive += extent_.length;
        }
    }

private:
    // An inode's windows are named together, so that an extent which a clone has partly
    // overwritten still stands under the clone's origin.
    void close_inode() {
        if (holders_.empty()) {
            return;
        }
        volume_.reporter().progress("naming files", tree_.nodes().size(), 0);
        for (Naming& naming : volume_.find_paths(inode_, std::exchange(holders_, {}), true)) {
            if (naming.paths.empty()) {
                naming.paths.push_back("(unlinked inode " + std::to_string(inode_) + ")");
            }
            const auto [leader, live] = families_.find_in(naming.holders);
            for (const std::string& path : naming.paths) {
                Node* node = tree_.file(join_path(volume_.subvolumes()[leader].path, path));
                // A file that was emptied holds no extent in its leader, but is still there.
                node->in_leader =
                    node->in_leader || live || has_path(volume_, {inode_, leader}, path);
                charge(node, &Node::size);
                charge(live ? node : nullptr, &Node::live);
                common_ = common_ == nullptr ? node : common_ancestor(common_, node);
            }
        }
    }

    void charge(Node* node, Sum Node::*sum) const {
        for (; node != nullptr && (node->*sum).last_extent != extent_.start; node = node->parent) {
            node->*sum = {(node->*sum).bytes + extent_.length, (node->*sum).raw_bytes + raw_length_,
                          extent_.start};
        }
    }

    Volume& volume_;
    Families families_;
    PathTree& tree_;

    backlog_range extent_{UINT64_MAX, 0};
    uint64_t raw_length_ = 0;
    Node* common_ = nullptr;  // The deepest node above all of the open extent's paths.

    uint64_t inode_ = 0;
    Spans holders_;  // Through which `inode_` holds the open extent.
};

struct Ranking : backlog_btrfs_ranking {
    PathTree tree;
    std::vector<backlog_btrfs_path_space> rows;
};

std::unique_ptr<Ranking> rank_paths(Volume& volume) {
    auto ranking = std::make_unique<Ranking>();
    Tally tally(volume, ranking->tree);
    query(volume.view().index.get(), {&every_address, 1}, 0, [&](const backlog_answer& answer) {
        if ((answer.flags & BACKLOG_METADATA) == 0) {
            tally.add(answer);
        }
    });
    tally.close_extent();

    for (const Node& node : ranking->tree.nodes()) {
        if (node.parent == nullptr) {
            ranking->size = node.size.bytes;
            ranking->live = node.live.bytes;
        } else {
            ranking->rows.push_back({node.path.c_str(), node.size.bytes, node.size.raw_bytes,
                                     node.exclusive, node.live.bytes, node.directory,
                                     !node.directory && !node.in_leader});
        }
    }
    std::ranges::sort(ranking->rows, [](const auto& one, const auto& other) {
        return one.size != other.size ? one.size > other.size : strcmp(one.path, other.path) < 0;
    });
    ranking->paths = ranking->rows.data();
    ranking->count = ranking->rows.size();
    return ranking;
}

}  // namespace
}  // namespace backlog::btrfs

backlog_status backlog_btrfs_rank_paths(backlog_btrfs* volume, backlog_btrfs_ranking** ranking) {
    return backlog::btrfs::serve_result(volume, ranking,
                                        [&] { return backlog::btrfs::rank_paths(*volume); });
}

void backlog_btrfs_ranking_free(backlog_btrfs_ranking* ranking) {
    delete static_cast<backlog::btrfs::Ranking*>(ranking);
}
