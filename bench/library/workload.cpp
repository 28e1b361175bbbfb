#include "workload.h"

#include <algorithm>
#include <array>
#include <random>
#include <utility>

namespace bench {
namespace {

constexpr uint32_t group_blocks = 1 << 19;
constexpr size_t target_count = 100'000;

class Generator {
public:
    Generator() {
        for (uint32_t group = 0; group < next_in_group_.size(); group++) {
            next_in_group_[group] = group * group_blocks;
        }
    }

    std::vector<Update> next_checkpoint() {
        std::vector<Update> updates;
        while (updates.size() < updates_per_checkpoint) {
            updates.push_back(!live_.empty() && below(3) == 0 ? remove() : add());
        }
        for (const Update& update : updates) {
            update.removes ? freed_.push_back(update.block) : live_.push_back(update);
        }
        return updates;
    }

    uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }

private:
    template <typename Item>
    Item take_any(std::vector<Item>& items) {
        std::swap(items[below(items.size())], items.back());
        const Item item = items.back();
        items.pop_back();
        return item;
    }

    Update remove() {
        Update update = take_any(live_);
        update.removes = true;
        return update;
    }

    Update add() {
        if (offset_ == file_blocks_) {
            inode_++;
            offset_ = 0;
            file_blocks_ = 1 + below(below(10) == 0 ? 256 : 8);
        }
        const bool reuses = file_blocks_ <= 8 && !freed_.empty();
        const uint32_t block =
            reuses ? take_any(freed_) : next_in_group_[inode_ % next_in_group_.size()]++;
        return {block, inode_, offset_++, false};
    }

    std::mt19937_64 random_{1};
    std::array<uint32_t, 8> next_in_group_{};
    std::vector<Update> live_;
    std::vector<uint32_t> freed_;
    uint32_t inode_ = 256;
    uint32_t offset_ = 0;
    uint32_t file_blocks_ = 0;
};

struct Life {
    uint32_t block;
    uint32_t inode;
    uint32_t offset;
    uint32_t first;
    uint32_t end;
};

// In block order.
std::vector<Life> lives() {
    std::vector<Life> all;
    std::vector<size_t> latest(size_t{8} * group_blocks);
    for (uint32_t index = 0; index < checkpoint_count; index++) {
        for (const Update& update : workload().checkpoints[index]) {
            if (update.removes) {
                all[latest.at(update.block)].end = index;
            } else {
                latest.at(update.block) = all.size();
                all.push_back(
                    {update.block, update.inode, update.offset, index, checkpoint_count + 1});
            }
        }
    }
    std::sort(all.begin(), all.end(),
              [](const Life& a, const Life& b) { return a.block < b.block; });
    return all;
}

}  // namespace

const Workload& workload() {
    static const Workload made = [] {
        Workload result;
        Generator generator;
        while (result.checkpoints.size() < checkpoint_count) {
            result.checkpoints.push_back(generator.next_checkpoint());
        }
        while (result.targets.size() < target_count) {
            const auto& updates = result.checkpoints[generator.below(checkpoint_count)];
            if (const Update& update = updates[generator.below(updates.size())]; !update.removes) {
                result.targets.push_back(update.block);
            }
        }
        return result;
    }();
    return made;
}

Digest expected_digest(const Lookups& lookups) {
    static const std::vector<Life> all = lives();
    Digest digest;
    for (const uint32_t first : lookups.firsts) {
        auto life = std::partition_point(all.begin(), all.end(),
                                         [&](const Life& other) { return other.block < first; });
        for (; life != all.end() && life->block - first < lookups.length; ++life) {
            digest.add(life->block, life->inode, life->offset, life->first, life->end);
        }
    }
    return digest;
}

}  // namespace bench
