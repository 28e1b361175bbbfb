// The tree blocks that a reader has gone past because no copy of them is good.
#pragma once

#include "btrfs/disk/format.h"

#include <map>
#include <mutex>
#include <vector>

namespace backlog::btrfs {

// Both ends are included.
struct KeyRange {
    Key first;
    Key last = last_key;

    auto operator<=>(const KeyRange&) const = default;
};

// `key` is not the least.
inline Key key_before(Key key) {
    if (key.offset > 0) {
        return {key.objectid, key.type, key.offset - 1};
    }
    return {key.objectid - (key.type == 0 ? 1 : 0), static_cast<uint8_t>(key.type - 1), UINT64_MAX};
}

struct Loss {
    Subtree block;
    // One of btrfs's own trees, or 0 for a block of subvolumes, whose keys depend on the subvolume.
    uint64_t tree = 0;
    KeyRange keys;
};

// Safe in several threads.
class Losses {
public:
    void add(const Loss& loss) {
        const std::scoped_lock lock(mutex_);
        losses_.try_emplace(loss.block.pointer, loss);
    }

    void clear() {
        const std::scoped_lock lock(mutex_);
        losses_.clear();
    }

    [[nodiscard]] bool empty() const {
        const std::scoped_lock lock(mutex_);
        return losses_.empty();
    }

    [[nodiscard]] bool contains(const Pointer& block) const {
        const std::scoped_lock lock(mutex_);
        return losses_.contains(block);
    }

    // Of any generation.
    [[nodiscard]] bool has_address(uint64_t address) const {
        const std::scoped_lock lock(mutex_);
        const auto found = losses_.lower_bound({address, 0});
        return found != losses_.end() && found->first.address == address;
    }

    // In order of address.
    [[nodiscard]] std::vector<Loss> all() const {
        const std::scoped_lock lock(mutex_);
        std::vector<Loss> list;
        for (const auto& [pointer, loss] : losses_) {
            list.push_back(loss);
        }
        return list;
    }

private:
    mutable std::mutex mutex_;
    std::map<Pointer, Loss> losses_;
};

}  // namespace backlog::btrfs
