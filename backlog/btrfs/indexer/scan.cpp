// One pass over the trees. Workers read, check and pack blocks side by side, and take the lock only
// to hand over the result.
#include "btrfs/indexer/scan.h"

#include <mutex>

namespace backlog::btrfs {
namespace {

constexpr size_t newest_skipped_max = 8;

// What one thread keeps while it reads a level.
class Worker {
public:
    Summariser summariser;

    // A node's children, less those that this worker has just seen. Versions of a node share
    // nearly all of theirs, so few are left to look up under the lock.
    const std::vector<Subtree>& unseen_children(const TreeBlock& block) {
        unseen_.clear();
        if (block.level() > 0) {
            seen_.resize(seen_slots, {UINT64_MAX, 0});
            for (uint32_t slot = 0, count = block.count(); slot < count; ++slot) {
                const Subtree child = block.child(slot);
                Pointer& seen = seen_[HashPointer()(child.pointer) % seen_slots];
                if (std::exchange(seen, child.pointer) != child.pointer) {
                    unseen_.push_back(child);
                }
            }
        }
        return unseen_;
    }

private:
    static constexpr size_t seen_slots = 1 << 14;

    std::vector<Pointer> seen_;
    std::vector<Subtree> unseen_;
};

}  // namespace

bool Scan::pass(std::span<const Subtree> trees) {
    ++pass_;
    wanted_ = {};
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
    return broken_.empty();
}

bool Scan::is_whole(const Pointer& tree) const {
    const auto found = marks_.find(tree);
    return found != marks_.end() && found->second.whole;
}

void Scan::want(const Subtree& block) {
    Mark& mark = marks_[block.pointer];
    if (!mark.whole && mark.pass != pass_) {
        mark.pass = pass_;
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
        marks_[block.pointer].whole = true;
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
    const auto good = [&](size_t worker, size_t index, const TreeBlock& block) {
        const Bytes summary = workers[worker].summariser.summarise(block);
        const std::vector<Subtree>& children = workers[worker].unseen_children(block);
        const std::scoped_lock lock(mutex);
        if (!std::exchange(marks_[blocks[index].pointer].summarised, true)) {
            catalog_.add_summary(blocks[index].pointer, summary);
        }
        for (const Subtree& child : children) {
            want(child);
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
    blocks_read_ += blocks.size();
}

void Scan::mark_whole() {
    const auto is_broken = [&](const Child& child) { return broken_.contains(child.pointer); };
    for (const std::vector<Subtree>& blocks : wanted_) {
        for (const Subtree& block : blocks) {
            if (!broken_.empty() &&
                (broken_.contains(block.pointer) ||
                 (block.level > 0 && std::ranges::any_of(*catalog_.children(block), is_broken)))) {
                broken_.insert(block.pointer);
                continue;
            }
            marks_[block.pointer].whole = true;
            catalog_.add_whole(block.pointer);
        }
    }
}

}  // namespace backlog::btrfs
