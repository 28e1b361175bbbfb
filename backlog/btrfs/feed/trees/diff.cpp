// Both diffs are merges of lists in key order: first of each level's blocks, then of the items in
// small groups of leaves that cover the same keys.
#include "btrfs/feed/trees/diff.h"

#include "base/parallel.h"

#include <fmt/core.h>
#include <utility>

namespace backlog::btrfs {
namespace {

constexpr ptrdiff_t group_leaves_max = 64;
// Starting a thread costs about as much as comparing some tens of groups.
constexpr size_t groups_per_job = 512;

// Steps through the blocks of one level of a tree: its root, or the children of some nodes. That
// their keys ascend proves that none comes twice, which bounds the work however a damaged tree's
// pointers are crossed.
class LevelReader {
public:
    LevelReader(Catalog& catalog, const std::optional<Subtree>& tree, const BlockDiff::Side& side,
                uint8_t level)
        : catalog_(catalog), node_level_(level + 1) {
        if (tree && tree->level == level) {
            root_ = {top_key, tree->pointer};
            rest_ = {&root_, 1};
        } else if (node_level_ < tree_levels) {
            nodes_ = side[node_level_];
            refill();
        }
    }

    [[nodiscard]] bool done() const { return rest_.empty(); }
    [[nodiscard]] const Child& block() const { return rest_.front(); }

    void next() {
        rest_ = rest_.subspan(1);
        if (rest_.empty()) {
            refill();
        }
    }

private:
    void refill() {
        for (; rest_.empty() && !nodes_.empty(); nodes_ = nodes_.subspan(1)) {
            Children next = catalog_.children({nodes_[0].pointer, node_level_}, &nodes_[0].key);
            if (next->empty()) {
                continue;  // It stands in for a lost node.
            }
            if (children_ && next->front().key <= children_->back().key) {
                fail_invalid(fmt::format("the keys of tree block {} overlap its neighbour's",
                                         nodes_[0].pointer.address));
            }
            children_ = std::move(next);
            rest_ = *children_;
        }
    }

    Catalog& catalog_;
    uint8_t node_level_;
    Child root_;
    std::span<const Child> nodes_;
    Children children_;
    std::span<const Child> rest_;
};

// Reports the items that only one of two lists has. `before` orders them, perhaps with ties.
template <typename Item, typename Before, typename Lost, typename Gained>
void diff_items(const std::vector<Item>& from, const std::vector<Item>& to, Before before,
                Lost&& lost, Gained&& gained) {
    auto old_item = from.begin();
    auto new_item = to.begin();
    while (old_item != from.end() && new_item != to.end()) {
        if (*old_item == *new_item) {
            ++old_item;
            ++new_item;
        } else if (before(*new_item, *old_item)) {
            gained(*new_item++);
        } else {
            lost(*old_item++);
        }
    }
    std::for_each(old_item, from.end(), std::ref(lost));
    std::for_each(new_item, to.end(), std::ref(gained));
}

// Leaves of both sides that cover the same keys.
struct LeafGroup {
    std::span<const Child> lost;
    std::span<const Child> gained;
};

// A group ends where both sides start a leaf with the same key.
template <typename Visit>
void for_each_group(const BlockDiff& blocks, Visit visit) {
    const std::vector<Child>& all_lost = blocks.lost[0];
    const std::vector<Child>& all_gained = blocks.gained[0];
    auto lost = all_lost.begin();
    auto gained = all_gained.begin();
    const auto order = [&] {
        return lost == all_lost.end()       ? std::strong_ordering::greater
               : gained == all_gained.end() ? std::strong_ordering::less
                                            : lost->key <=> gained->key;
    };
    const auto has_more = [&] { return lost != all_lost.end() || gained != all_gained.end(); };
    while (has_more()) {
        const auto first_lost = lost;
        const auto first_gained = gained;
        do {
            const std::strong_ordering first = order();
            lost += std::is_lteq(first) ? 1 : 0;
            gained += std::is_gteq(first) ? 1 : 0;
        } while (has_more() && std::is_neq(order()) &&
                 (lost - first_lost) + (gained - first_gained) < group_leaves_max);
        visit(LeafGroup{{first_lost, lost}, {first_gained, gained}});
    }
}

// One side of a group of leaves, with room for its unpacked items.
struct GroupSide {
    std::vector<Summary> leaves;
    std::vector<FileExtent> extents;
    std::vector<Name> names;

    void fetch(Catalog& catalog, std::span<const Child> children) {
        leaves.clear();
        for (const Child& leaf : children) {
            leaves.push_back(catalog.summary(leaf, 0));
            leaves.back().prefetch();
        }
    }
    void unpack_extents() {
        extents.clear();
        std::ranges::for_each(leaves, [&](const Summary& leaf) { leaf.extents(extents); });
    }
    const std::vector<Name>& unpack_names() {
        names.clear();
        std::ranges::for_each(leaves, [&](const Summary& leaf) { leaf.names(names); });
        return names;
    }
};

void diff_sides(GroupSide& from, GroupSide& to, const LeafChanges& changes) {
    if (from.leaves.size() == 1 && to.leaves.size() == 1) {
        from.extents.clear();
        to.extents.clear();
        from.leaves[0].differing_extents(to.leaves[0], from.extents, to.extents);
    } else {
        from.unpack_extents();
        to.unpack_extents();
    }
    diff_items(from.extents, to.extents, std::less(), changes.lost, changes.gained);
    if (changes.renamed && !std::ranges::equal(from.leaves, to.leaves, {}, &Summary::packed_names,
                                               &Summary::packed_names)) {
        const auto before = [](const Name& a, const Name& b) { return a.inode < b.inode; };
        const auto renamed = [&](const Name& name) { changes.renamed(name.inode); };
        diff_items(from.unpack_names(), to.unpack_names(), before, renamed, renamed);
    }
}

struct GroupComparer {
    GroupSide from;
    GroupSide to;

    void compare(Catalog& catalog, const LeafGroup& group, const LeafChanges& changes) {
        from.fetch(catalog, group.lost);
        to.fetch(catalog, group.gained);
        diff_sides(from, to, changes);
    }
};

enum class ChangeKind : uint8_t { lost, gained, renamed };

LeafChanges recorder(std::string& record) {
    const auto put = [&record](ChangeKind kind, auto... numbers) {
        std::array<char, (1 + sizeof...(numbers)) * BL_VARINT_BYTES_MAX> digits{};
        char* end = put_varint(digits.data(), static_cast<uint8_t>(kind));
        ((end = put_varint(end, numbers)), ...);
        record.append(digits.data(), end);
    };
    const auto put_extent = [put](ChangeKind kind) {
        return [put, kind](const FileExtent& extent) {
            put(kind, extent.inode, extent.offset, extent.start, extent.length, extent.skip,
                extent.used, extent.flags, extent.compression, extent.uncompressed);
        };
    };
    return {put_extent(ChangeKind::lost), put_extent(ChangeKind::gained),
            [put](uint64_t inode) { put(ChangeKind::renamed, inode); }};
}

void replay(Bytes record, const LeafChanges& changes) {
    for (Decoder in(record, "a diff"); !in.done();) {
        const auto kind = in.get<ChangeKind>();
        const uint64_t inode = in.get();
        if (kind != ChangeKind::renamed) {
            (kind == ChangeKind::lost ? changes.lost : changes.gained)(
                {inode, in.get(), in.get(), in.get(), in.get(), in.get(), in.get<uint32_t>(),
                 in.get<uint8_t>(), in.get()});
        } else if (changes.renamed) {
            changes.renamed(inode);
        }
    }
}

}  // namespace

size_t count_blocks(const BlockDiff::Side& side) {
    size_t count = 0;
    for (const std::vector<Child>& level : side) {
        count += level.size();
    }
    return count;
}

BlockDiff diff_blocks(Catalog& catalog, const std::optional<Subtree>& from, const Subtree& to) {
    BlockDiff diff;
    for (uint8_t level = tree_levels; level-- > 0;) {
        LevelReader old_level(catalog, from, diff.lost, level);
        LevelReader new_level(catalog, to, diff.gained, level);
        while (!old_level.done() || !new_level.done()) {
            const bool both = !old_level.done() && !new_level.done();
            if (both && old_level.block().pointer == new_level.block().pointer) {
                old_level.next();
                new_level.next();
            } else if (both ? old_level.block().key <= new_level.block().key : new_level.done()) {
                diff.lost[level].push_back(old_level.block());
                old_level.next();
            } else {
                diff.gained[level].push_back(new_level.block());
                new_level.next();
            }
        }
    }
    return diff;
}

LeafDiffs::LeafDiffs(Catalog& catalog, std::vector<BlockDiff> diffs, size_t budget_bytes)
    : catalog_(catalog),
      budget_bytes_(budget_bytes),
      diffs_(std::move(diffs)),
      records_(diffs_.size()) {
    size_t leaves = 0;
    size_t related = 0;
    for (const BlockDiff& diff : diffs_) {
        leaves += diff.lost[0].size();
        related += diff.lost[0].empty() ? 0 : 1;
    }
    if (related < 2) {
        return;  // One diff is in key order as it is.
    }
    const bool is_large = leaves > groups_per_job;
    std::vector<std::unique_ptr<Catalog>> catalogs(is_large ? count_workers() : 1);
    std::ranges::generate(catalogs, [&] { return catalog.fork(); });
    prepared_ =
        std::async(is_large ? std::launch::async | std::launch::deferred : std::launch::deferred,
                   [this, forks = std::move(catalogs)]() mutable { prepare(std::move(forks)); });
}

// With its budget spent, prepare() soon ends.
LeafDiffs::~LeafDiffs() {
    prepared_bytes_ = budget_bytes_;
}

void LeafDiffs::prepare(std::vector<std::unique_ptr<Catalog>> catalogs) {
    struct Task {
        uint64_t place;
        LeafGroup group;
        std::optional<Bytes>* record;
    };
    std::vector<Task> tasks;
    for (size_t number = 0; number < diffs_.size(); ++number) {
        if (diffs_[number].lost[0].empty()) {
            continue;
        }
        const size_t first = tasks.size();
        for_each_group(diffs_[number], [&](const LeafGroup& group) {
            const Child& leaf = group.gained.empty() ? group.lost[0] : group.gained[0];
            tasks.push_back({place_of(0, leaf.key), group});
        });
        records_[number].resize(tasks.size() - first);
        for (size_t at = first; at < tasks.size(); ++at) {
            tasks[at].record = &records_[number][at - first];
        }
    }
    std::ranges::stable_sort(tasks, {}, &Task::place);
    recorded_.resize((tasks.size() + groups_per_job - 1) / groups_per_job);
    run_parallel(catalogs.size(), recorded_.size(), [&](size_t worker, size_t job) {
        const std::span<const Task> own = std::span(tasks).subspan(job * groups_per_job);
        std::string record;
        const LeafChanges changes = recorder(record);
        GroupComparer comparer;
        std::vector<size_t> ends{0};
        for (const Task& task : own.first(std::min(own.size(), groups_per_job))) {
            if (prepared_bytes_ + record.size() >= budget_bytes_) {
                break;
            }
            comparer.compare(*catalogs[worker], task.group, changes);
            ends.push_back(record.size());
        }
        prepared_bytes_ += record.size();
        recorded_[job] = record;
        for (size_t at = 0; at + 1 < ends.size(); ++at) {
            *own[at].record = Bytes(recorded_[job]).substr(ends[at], ends[at + 1] - ends[at]);
        }
    });
}

void LeafDiffs::report(size_t number, const LeafChanges& changes) {
    const bool may_be_prepared = !diffs_[number].lost[0].empty();
    if (may_be_prepared && prepared_.valid()) {
        prepared_.get();
    }
    GroupComparer comparer;
    size_t at = 0;
    for_each_group(diffs_[number], [&](const LeafGroup& group) {
        const std::optional<Bytes> record =
            at < records_[number].size() ? records_[number][at++] : std::nullopt;
        record ? replay(*record, changes) : comparer.compare(catalog_, group, changes);
    });
}

}  // namespace backlog::btrfs
