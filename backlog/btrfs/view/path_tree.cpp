// Until finish(), a node's sizes are only its own term in the sums of the nodes above it. A term
// may be negative, and wraps.
#include "btrfs/view/path_tree.h"

#include "base/parallel.h"
#include "btrfs/view/path_text.h"

#include <xxhash.h>
#include <bit>
#include <numeric>

namespace backlog::btrfs {
namespace {

auto name_order(const PathTree::Node& node) {
    return std::pair(node.name, node.is_directory);
}

uint32_t hash_of(PathTree::Id parent, Bytes name) {
    return static_cast<uint32_t>(XXH3_64bits_withSeed(name.data(), name.size(), parent));
}

}  // namespace

// Room that is not used costs only addresses, and moving the nodes would need twice their memory.
void PathTree::expect(size_t nodes) {
    nodes_.reserve(nodes + nodes / 2);
    make_slots(nodes);
}

void PathTree::make_slots(size_t nodes) {
    HugeVector<Slot> wider(std::bit_ceil(3 * std::max(nodes, nodes_.size()) / 2 + 1));
    for (const Slot slot : by_name_) {
        size_t at = slot.hash & (wider.size() - 1);
        while (slot.node != top && wider[at].node != top) {
            at = (at + 1) & (wider.size() - 1);
        }
        wider[at] = slot.node != top ? slot : wider[at];
    }
    by_name_ = std::move(wider);
}

void PathTree::add_files(std::span<File> files) {
    for (const File& file : files) {
        __builtin_prefetch(file.name.data());
    }
    for (File& file : files) {
        file.node = hash_of(file.parent, file.name);
        __builtin_prefetch(&by_name_[file.node & (by_name_.size() - 1)]);
    }
    for (File& file : files) {
        file.node = child(file.parent, file.name, false, file.node);
    }
}

PathTree::Id PathTree::child(Id parent, Bytes name, bool is_directory) {
    return child(parent, name, is_directory, hash_of(parent, name));
}

PathTree::Id PathTree::child(Id parent, Bytes name, bool is_directory, uint32_t hash) {
    if (4 * nodes_.size() > 3 * by_name_.size()) {
        make_slots(nodes_.size());
    }
    size_t at = hash & (by_name_.size() - 1);
    for (; by_name_[at].node != top; at = (at + 1) & (by_name_.size() - 1)) {
        if (by_name_[at].hash == hash) {
            const Node& other = nodes_[by_name_[at].node];
            if (other.parent == parent && name_order(other) == std::pair(name, is_directory)) {
                return by_name_[at].node;
            }
        }
    }
    append(nodes_, {name, parent, is_directory});
    by_name_[at] = {hash, static_cast<Id>(nodes_.size() - 1)};
    return by_name_[at].node;
}

PathTree::Id PathTree::directory(Bytes path) {
    Id node = top;
    while (!path.empty()) {
        node = child(node, keep(take_name(path)), true);
    }
    return node;
}

// Calls add(sizes, 1) at each file, and add(sizes, -1) wherever the ways up from two of them meet.
// Returns the highest such node, under which they all lie.
template <typename Add>
PathTree::Id PathTree::add_once(std::span<const Id> files, Add add) {
    Id common = files.front();
    add(nodes_[common].sizes, 1);
    if (files.size() == 1) {
        return common;
    }
    marks_.resize(nodes_.size());
    marks_[top] = ++mark_;
    const auto climb = [&](Id node) {
        while (std::exchange(marks_[node], mark_) != mark_) {
            node = nodes_[node].parent;
        }
        return node;
    };
    climb(common);
    for (const Id file : files.subspan(1)) {
        const Id met = climb(file);
        add(nodes_[file].sizes, 1);
        add(nodes_[met].sizes, UINT64_MAX);
        // A meeting off the first file's way lies below an earlier one, and so has a greater id.
        common = std::min(common, met);
    }
    return common;
}

void PathTree::count(std::span<const Id> files, std::span<const Id> live, uint64_t length,
                     uint64_t raw_length) {
    const Id common = add_once(files, [&](Sizes& sizes, uint64_t sign) {
        sizes.size += sign * length;
        sizes.raw_size += sign * raw_length;
    });
    nodes_[common].sizes.exclusive += length;
    for (size_t at = 0; at < files.size(); ++at) {
        nodes_[files[at]].sizes.share += (length + at) / files.size();
    }
    if (!live.empty()) {
        add_once(live, [&](Sizes& sizes, uint64_t sign) { sizes.live += sign * length; });
    }
}

void PathTree::finish() {
    by_name_ = HugeVector<Slot>();
    marks_ = {};
    first_children_.assign(nodes_.size() + 1, 0);
    for (size_t node = nodes_.size() - 1; node != top; --node) {
        __builtin_prefetch(&nodes_[node - std::min<size_t>(node, 16)]);
        const Sizes& own = nodes_[node].sizes;
        Sizes& sum = nodes_[nodes_[node].parent].sizes;
        sum = {sum.size + own.size, sum.raw_size + own.raw_size, sum.exclusive + own.exclusive,
               sum.live + own.live, sum.share + own.share};
        nodes_[nodes_[node].parent].is_present |= nodes_[node].is_present;
        ++first_children_[nodes_[node].parent];
    }
    std::partial_sum(first_children_.begin(), first_children_.end(), first_children_.begin());
    children_.resize(nodes_.size() - 1);
    for (auto node = static_cast<Id>(nodes_.size() - 1); node != top; --node) {
        __builtin_prefetch(&nodes_[node - std::min<Id>(node, 32)]);
        children_[--first_children_[nodes_[node].parent]] = node;
    }
    constexpr size_t nodes_per_job = 16384;
    run_parallel(count_workers(), nodes_.size() / nodes_per_job + 1, [&](size_t, size_t job) {
        const size_t end = std::min(nodes_.size(), (job + 1) * nodes_per_job);
        for (size_t node = job * nodes_per_job; node < end; ++node) {
            if (first_children_[node + 1] - first_children_[node] < 2) {
                continue;
            }
            const std::span own(children_.begin() + first_children_[node],
                                children_.begin() + first_children_[node + 1]);
            const auto order = [&](Id child) { return name_order(nodes_[child]); };
            // Files are mostly written in the order of their names, or nearly.
            if (!std::ranges::is_sorted(own, {}, order)) {
                std::ranges::stable_sort(own, {}, order);
            }
        }
    });
}

std::span<const PathTree::Id> PathTree::children(Id node) const {
    return {children_.data() + first_children_[node], children_.data() + first_children_[node + 1]};
}

std::optional<PathTree::Id> PathTree::find(Bytes path, bool is_directory) const {
    Id node = top;
    while (!path.empty()) {
        const Bytes name = take_name(path);
        const std::pair wanted(name, is_directory || !path.empty());
        const auto order = [&](Id each) { return name_order(nodes_[each]); };
        const auto all = children(node);
        const auto found = std::ranges::lower_bound(all, wanted, {}, order);
        if (found == all.end() || order(*found) != wanted) {
            return std::nullopt;
        }
        node = *found;
    }
    return node;
}

std::string PathTree::path(Id node) const {
    std::string backwards;
    for (; node != top; node = nodes_[node].parent) {
        backwards.append(nodes_[node].name.rbegin(), nodes_[node].name.rend());
        backwards += nodes_[node].parent != top ? "/" : "";
    }
    // Only a damaged volume has such a name, and it would cut a C string short.
    std::ranges::replace(backwards, '\0', '?');
    return {backwards.rbegin(), backwards.rend()};
}

std::string unlinked_name(uint64_t inode) {
    return "(unlinked inode " + std::to_string(inode) + ")";
}

}  // namespace backlog::btrfs
