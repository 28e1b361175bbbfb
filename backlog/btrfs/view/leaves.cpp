// Holders flow down from the roots, a level at a time.
#include "btrfs/view/leaves.h"

#include "base/parallel.h"

#include <tsl/robin_map.h>
#include <bit>

namespace backlog::btrfs {
namespace {

constexpr size_t parallel_blocks_min = 128;

// By first inode, and then as they lie in the catalog.
std::array<uint64_t, 4> order_of(const SharedBlock& block) {
    const auto& [key, pointer] = block.child;
    return {key.objectid, place_of(0, key), pointer.generation, pointer.address};
}

class BlockLevel {
public:
    // Returns the block's number.
    uint32_t find(const Child& child) {
        const auto [entry, is_new] =
            numbers_.try_emplace(child.pointer, static_cast<uint32_t>(blocks_.size()));
        if (is_new) {
            blocks_.push_back({child});
        }
        return entry->second;
    }

    void hold(uint32_t number, uint64_t last_inode, SpanView holders) {
        SharedBlock& block = blocks_[number];
        block.last_inode = std::max(block.last_inode, last_inode);
        for (const backlog_holder_span span : holders) {
            append_span(block.holders, span);  // take() mends the order.
        }
    }

    // In order.
    std::vector<SharedBlock> take() {
        numbers_ = {};
        std::vector<std::pair<std::array<uint64_t, 4>, uint32_t>> order;
        order.reserve(blocks_.size());
        for (const SharedBlock& block : blocks_) {
            order.emplace_back(order_of(block), order.size());
        }
        std::sort(order.begin(), order.end());
        std::vector<SharedBlock> blocks;
        blocks.reserve(blocks_.size());
        for (const auto& [key, number] : order) {
            blocks.push_back(std::move(blocks_[number]));
            normalise(blocks.back().holders);
        }
        blocks_ = {};
        return blocks;
    }

private:
    tsl::robin_map<Pointer, uint32_t, HashPointer> numbers_;
    std::vector<SharedBlock> blocks_;
};

// The versions of a node come in turn, and share nearly all children with the one before. So a
// child gets its holders only when a version lacks it: those of the whole run of versions at once.
class HolderFlow {
public:
    HolderFlow(const InodeSweep& sweep, std::span<const SharedBlock> nodes, BlockLevel& below)
        : sweep_(sweep), nodes_(nodes), below_(below) {}

    // Takes the children of the next node, or none after the last.
    void next(std::vector<Child> children) {
        std::vector<Run> runs(children.size());
        size_t old = 0;
        for (size_t at = 0; at < children.size(); ++at) {
            const auto is_kept = [&] {
                return old < runs_.size() && children_[old].pointer == children[at].pointer;
            };
            while (!is_kept() && old < runs_.size() && children_[old].key <= children[at].key) {
                end_run(old++);
            }
            runs[at] = is_kept() ? runs_[old++] : Run{node_};
            runs[at].last_inode = std::max(runs[at].last_inode, at + 1 < children.size()
                                                                    ? children[at + 1].key.objectid
                                                                    : nodes_[node_].last_inode);
        }
        while (old < runs_.size()) {
            end_run(old++);
        }
        children_ = std::move(children);
        runs_ = std::move(runs);
        ++node_;
    }

private:
    struct Run {
        size_t first_node = 0;
        uint64_t last_inode = 0;
    };

    // Of the nodes from `first` to the last that was taken. They are united in aligned ranges whose
    // sizes are powers of two, so that a run costs the logarithm of its length.
    SpanView holders_since(size_t first) {
        holders_.clear();
        while (first < node_) {
            const auto height =
                std::min<size_t>(std::countr_zero(first), std::bit_width(node_ - first) - 1);
            for (const backlog_holder_span span : united(height, first >> height)) {
                append_span(holders_, span);
            }
            first += size_t{1} << height;
        }
        return holders_;
    }

    SpanView united(size_t height, size_t number) {
        if (height == 0) {
            return nodes_[number].holders;
        }
        united_[height].resize(nodes_.size() >> height);
        Spans& known = united_[height][number];
        if (known.empty()) {
            known = unite(united(height - 1, 2 * number), united(height - 1, 2 * number + 1));
        }
        return known;
    }

    void end_run(size_t slot) {
        const auto [first_node, last_inode] = runs_[slot];
        if (sweep_.wants_any(children_[slot].key.objectid, last_inode)) {
            below_.hold(below_.find(children_[slot]), last_inode, holders_since(first_node));
        }
    }

    const InodeSweep& sweep_;
    std::span<const SharedBlock> nodes_;
    BlockLevel& below_;
    size_t node_ = 0;
    std::vector<Child> children_;  // Of the node before.
    std::vector<Run> runs_;
    std::array<std::vector<Spans>, 64> united_;
    Spans holders_;
};

// Both are in order. A block that is in both comes once.
std::vector<SharedBlock> join(std::vector<SharedBlock> left, std::vector<SharedBlock> right) {
    std::vector<SharedBlock> both;
    both.reserve(left.size() + right.size());
    auto next = left.begin();
    for (SharedBlock& block : right) {
        for (; next != left.end() && order_of(*next) < order_of(block); ++next) {
            both.push_back(std::move(*next));
        }
        if (next != left.end() && next->child.pointer == block.child.pointer) {
            block.holders = unite(block.holders, next++->holders);
        }
        both.push_back(std::move(block));
    }
    std::move(next, left.end(), std::back_inserter(both));
    return both;
}

}  // namespace

size_t Catalogs::prepare(size_t blocks) {
    if (blocks < parallel_blocks_min) {
        return 1;
    }
    for (const size_t workers = count_workers(); 1 + forks_.size() < workers;) {
        forks_.push_back(first_.fork());
    }
    return 1 + forks_.size();
}

// Each thread takes a share of the lowest nodes.
std::vector<SharedBlock> find_leaves(const Volume& volume, const InodeSweep& sweep,
                                     Catalogs& catalogs) {
    std::array<BlockLevel, tree_levels> levels;
    for (const backlog_holder_span span : sweep.holders) {
        for (uint32_t holder = span.first; holder < span.end; ++holder) {
            const Subtree& root = volume.indexed().by_holder[holder]->root.tree;
            BlockLevel& level = levels.at(root.level);
            level.hold(level.find({top_key, root.pointer}), UINT64_MAX,
                       Spans{{holder, holder + 1}});
        }
    }
    const auto flow_down = [&](size_t worker, uint8_t level, std::span<const SharedBlock> nodes,
                               BlockLevel& below) {
        HolderFlow flow(sweep, nodes, below);
        for (const SharedBlock& node : nodes) {
            if (worker == 0) {
                volume.reporter().progress("finding files", 0, 0);
            }
            flow.next(
                catalogs[worker].glance(node.child, level).children(node.child.pointer.generation));
        }
        flow.next({});
    };
    for (uint8_t level = tree_levels - 1; level > 1; --level) {
        flow_down(0, level, levels[level].take(), levels[level - 1]);
    }
    const std::vector<SharedBlock> nodes = levels[1].take();
    const size_t workers = catalogs.prepare(nodes.size());
    std::vector<std::vector<SharedBlock>> shares(workers);
    run_parallel(workers, workers, [&](size_t worker, size_t share) {
        BlockLevel below = share == 0 ? std::move(levels[0]) : BlockLevel();
        flow_down(worker, 1,
                  {nodes.data() + nodes.size() * share / workers,
                   nodes.data() + nodes.size() * (share + 1) / workers},
                  below);
        shares[share] = below.take();
    });
    std::vector<SharedBlock> leaves = std::move(shares[0]);
    for (std::vector<SharedBlock>& share : std::span(shares).subspan(1)) {
        leaves = join(std::move(leaves), std::move(share));
    }
    return leaves;
}

}  // namespace backlog::btrfs
