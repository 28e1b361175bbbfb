// One pass over the trees. Workers read, check and pack blocks side by side, and take the lock only
// to hand over many results at once.
#include "btrfs/feed/trees/scan.h"

#include <mutex>

namespace backlog::btrfs {
namespace {

constexpr size_t newest_skipped_max = 8;
constexpr size_t handover_bytes = 32 << 10;
constexpr size_t handover_bytes_max = 256 << 10;

}  // namespace

// Finds the children of nodes, less most of those that it has found before. The versions of a node
// start with the same key and share nearly all children, so each is compared with the last one.
// They come by address and not by age, so many are left, which a cache thins out.
class Scan::ChildFilter {
public:
    void append_unseen(const TreeBlock& node, std::vector<Subtree>& out) {
        const Key first = node.key(0);
        last_versions_.resize(remembered_nodes);
        std::vector<RawChild>& last =
            last_versions_[HashPointer()({first.objectid, first.offset}) % remembered_nodes];
        const std::span children(&node.entry<RawChild>(0), node.count());
        auto seen = last.begin();
        for (uint32_t slot = 0; slot < children.size();) {
            if (seen != last.end() && std::memcmp(&*seen, &children[slot], sizeof *seen) == 0) {
                ++seen;
                ++slot;
            } else if (seen != last.end() && to_key(seen->key) <= to_key(children[slot].key)) {
                ++seen;
            } else {
                const Subtree child = node.child(slot++);
                if (is_new(child.pointer)) {
                    out.push_back(child);
                }
            }
        }
        last.assign(children.begin(), children.end());
        if (++nodes_ == uncached_nodes_max) {
            // No child has this address, which is unaligned.
            found_.assign(remembered_children, {UINT64_MAX});
        }
    }

private:
    static constexpr size_t uncached_nodes_max = 64;  // A small refresh does not pay for the cache.
    static constexpr size_t remembered_children = 1 << 15;
    static constexpr size_t remembered_nodes = 1024;

    bool is_new(const Pointer& child) {
        return found_.empty() ||
               std::exchange(found_[HashPointer()(child) % remembered_children], child) != child;
    }

    size_t nodes_ = 0;
    std::vector<Pointer> found_;
    std::vector<std::vector<RawChild>> last_versions_;
};

// What one thread has made of a level's blocks since it last handed over.
struct alignas(64) Scan::Worker {
    Summariser summariser;
    ChildFilter filter;
    std::vector<std::pair<SummaryKey, size_t>> blocks;  // With the size of each summary.
    std::string summaries;
    std::vector<Subtree> children;

    void take(const TreeBlock& block) {
        const Bytes summary = summariser.summarise(block);
        const auto [address, generation] = block.pointer();
        blocks.emplace_back(SummaryKey{place_of(block), generation, address}, summary.size());
        summaries.append(summary);
        if (block.level() > 0 && block.count() > 0) {
            filter.append_unseen(block, children);
        }
    }
};

bool Scan::pass(std::span<const Subtree> trees) {
    wanted_ = {};
    met_.max_load_factor(0.7F);
    broken_.clear();
    for (const Subtree& tree : trees) {
        want(tree);
    }
    for (uint8_t level = tree_levels; level-- > 0;) {
        std::ranges::sort(wanted_[level]);
        skip_known(wanted_[level]);
        read_level(level);
    }
    mark_whole();
    wanted_ = {};
    return broken_.empty();
}

bool Scan::is_whole(const Pointer& tree) const {
    return met_.contains(tree) && !unfinished_.contains(tree);
}

void Scan::want(const Subtree& block) {
    if (met_.insert(block.pointer).second || unfinished_.erase(block.pointer) > 0) {
        wanted_[block.level].push_back(block);
    }
}

void Scan::skip_known(std::vector<Subtree>& blocks) {
    const auto generation = [](const Subtree& block) { return block.pointer.generation; };
    std::erase_if(blocks, [&](const Subtree& block) {
        if (!catalog_.is_whole(block.pointer)) {
            oldest_new_generation_ = std::min(oldest_new_generation_, generation(block));
            return false;
        }
        newest_skipped_.push_back(block);
        if (newest_skipped_.size() > newest_skipped_max) {
            newest_skipped_.erase(std::ranges::min_element(newest_skipped_, {}, generation));
        }
        return true;
    });
}

void Scan::read_level(uint8_t level) {
    const std::vector<Subtree>& blocks = wanted_[level];
    if (blocks.empty()) {
        return;
    }
    std::vector<Worker> workers(disk_.workers());
    std::mutex mutex;
    const auto good = [&](size_t number, size_t /*index*/, const TreeBlock& block) {
        Worker& worker = workers[number];
        worker.take(block);
        if (worker.summaries.size() >= handover_bytes) {
            // Whoever has the lock may be waiting for memory, and meanwhile there is more to read.
            std::unique_lock lock(mutex, std::try_to_lock);
            if (!lock && worker.summaries.size() >= handover_bytes_max) {
                lock.lock();
            }
            if (lock) {
                take_over(worker);
            }
        }
    };
    const auto bad = [&](size_t index, const Unreadable& failure) {
        const std::scoped_lock lock(mutex);
        if (suspects_.is_corrupt(failure)) {
            throw Unreadable(failure);
        }
        broken_.insert(blocks[index].pointer);
    };
    const auto progress = [&](size_t done) {
        // How many leaves there are is known only once the nodes are read.
        reporter_.progress("reading trees", blocks_read_ + done,
                           level == 0 ? blocks_read_ + blocks.size() : 0);
    };
    disk_.read_many(blocks, {good, bad, progress});
    for (Worker& worker : workers) {
        take_over(worker);
    }
    blocks_read_ += blocks.size();
}

void Scan::take_over(Worker& worker) {
    Decoder summaries(worker.summaries, "a summary");
    for (const auto& [key, bytes] : worker.blocks) {
        const Bytes summary = summaries.get_raw(bytes);
        if (!summarised_.contains(key.pointer())) {
            catalog_.add_summary(key, summary);
        }
    }
    for (const Subtree& child : worker.children) {
        want(child);
    }
    worker.blocks.clear();
    worker.summaries.clear();
    worker.children.clear();
}

void Scan::mark_whole() {
    const auto is_broken = [&](const Child& child) { return broken_.contains(child.pointer); };
    for (const std::vector<Subtree>& blocks : std::span(wanted_).subspan(1)) {
        for (const Subtree& block : blocks) {
            if (broken_.contains(block.pointer)) {
                continue;
            }
            if (!broken_.empty() && std::ranges::any_of(*catalog_.children(block), is_broken)) {
                broken_.insert(block.pointer);
                summarised_.insert(block.pointer);
                continue;
            }
            catalog_.add_whole(block.pointer);
        }
    }
    unfinished_.insert(broken_.begin(), broken_.end());
}

}  // namespace backlog::btrfs
