// Holders flow down from the roots, a level at a time, to the distinct leaves. Those are read in
// the order of their first keys, so an inode below the next leaf's first is complete.
#include "btrfs/view/inodes.h"

#include "base/parallel.h"

#include <tsl/robin_map.h>
#include <bit>
#include <map>

namespace backlog::btrfs {
namespace {

constexpr size_t leaves_per_job = 128;
constexpr size_t parallel_jobs_min = 4;

struct SharedBlock {
    Child child;
    uint64_t last_inode = 0;  // It has none above.
    Spans holders;
};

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

    // By first inode, and then as they lie in the catalog.
    std::vector<SharedBlock> take() {
        numbers_ = {};
        std::vector<std::pair<std::array<uint64_t, 3>, uint32_t>> order;
        order.reserve(blocks_.size());
        for (const auto& [child, last_inode, holders] : blocks_) {
            order.push_back({{child.key.objectid, place_of(0, child.key), child.pointer.generation},
                             static_cast<uint32_t>(order.size())});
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

bool wants_any(const InodeSweep& sweep, uint64_t first, uint64_t last) {
    if (sweep.numbers == nullptr) {
        return true;
    }
    const auto next = std::ranges::lower_bound(*sweep.numbers, first);
    return next != sweep.numbers->end() && *next <= last;
}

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
        if (wants_any(sweep_, children_[slot].key.objectid, last_inode)) {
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

std::vector<SharedBlock> find_leaves(const Volume& volume, const InodeSweep& sweep) {
    std::array<BlockLevel, tree_levels> levels;
    for (const backlog_holder_span span : sweep.holders) {
        for (uint32_t holder = span.first; holder < span.end; ++holder) {
            const Subtree& root = volume.indexed().by_holder[holder]->root.tree;
            BlockLevel& level = levels.at(root.level);
            level.hold(level.find({top_key, root.pointer}), UINT64_MAX,
                       Spans{{holder, holder + 1}});
        }
    }
    for (uint8_t level = tree_levels - 1; level > 0; --level) {
        const std::vector<SharedBlock> nodes = levels[level].take();
        HolderFlow flow(sweep, nodes, levels[level - 1]);
        for (const SharedBlock& node : nodes) {
            volume.reporter().progress("finding files", 0, 0);
            flow.next(volume.indexed()
                          .catalog->summary(node.child, level)
                          .children(node.child.pointer.generation));
        }
        flow.next({});
    }
    return levels[0].take();
}

// Items with one identity are the same. It begins with the inode's number.
auto identity(const Inode& inode) {
    return std::tie(inode.number, inode.generation, inode.kind);
}
auto identity(const Name& name) {
    return std::tie(name.inode, name.parent, name.text);
}
auto identity(const FileExtent& extent) {
    return std::tie(extent.inode, extent.offset, extent.start, extent.length, extent.skip,
                    extent.used, extent.flags);
}
auto identity(const SmallFile& file) {
    return std::tie(file.inode, file.generation, file.length, file.writer);
}

// The items of one kind that a run of leaves have alike, as the versions of one leaf mostly do.
template <typename Item>
struct ItemList {
    std::vector<Item> items;
    Spans holders;
};

// What a stretch of leaves has. Any thread can make it.
struct LeafItems {
    std::vector<ItemList<Inode>> versions;
    std::vector<ItemList<Name>> names;
    std::vector<ItemList<FileExtent>> extents;
    std::vector<ItemList<SmallFile>> small_files;
    std::vector<Summary> lenders;  // Of the names.
};

class LeafUnpacker {
public:
    LeafUnpacker(const Families& families, const InodeSweep& sweep)
        : families_(families), sweep_(sweep) {}

    LeafItems unpack(Catalog& catalog, std::span<const SharedBlock> leaves) {
        LeafItems found;
        std::optional<Summary> with_inodes;  // The last that was unpacked, if it has any.
        for (const SharedBlock& leaf : leaves) {
            Summary summary = catalog.summary(leaf.child, 0);
            if (with_inodes && with_inodes->packed_inodes() == summary.packed_inodes()) {
                add_holders(found.versions.back().holders, leaf);
            } else {
                inlined_.clear();
                summary.inodes(inodes_, inlined_);
                with_inodes = inodes_.empty() ? std::nullopt : std::optional(summary);
                add(found.versions, inodes_, leaf);
            }
            for (const InlineExtent& extent : inlined_) {
                small_files_.push_back(
                    {extent, leaf.child.pointer.address,
                     families_.writer(leaf.holders.front().first, extent.generation)});
            }
            add(found.small_files, small_files_, leaf);
            if (sweep_.with_extents) {
                summary.extents(extents_);
                add(found.extents, extents_, leaf);
            }
            if (!found.lenders.empty() &&
                found.lenders.back().packed_names() == summary.packed_names()) {
                add_holders(found.names.back().holders, leaf);
            } else if (summary.names(names_); !names_.empty()) {
                found.lenders.push_back(std::move(summary));
                add(found.names, names_, leaf);
            }
        }
        return found;
    }

private:
    static void add_holders(Spans& holders, const SharedBlock& leaf) {
        for (const backlog_holder_span span : leaf.holders) {
            append_span(holders, span);  // ItemQueue mends the order.
        }
    }

    // Empties `items`.
    template <typename Item>
    static void add(std::vector<ItemList<Item>>& lists, std::vector<Item>& items,
                    const SharedBlock& leaf) {
        const auto is_same = [](const Item& a, const Item& b) {
            return identity(a) == identity(b);
        };
        if (items.empty()) {
            return;
        }
        if (lists.empty() || !std::ranges::equal(lists.back().items, items, is_same)) {
            lists.push_back({items});
        }
        add_holders(lists.back().holders, leaf);
        items.clear();
    }

    const Families& families_;
    const InodeSweep& sweep_;
    std::vector<Inode> inodes_;
    std::vector<InlineExtent> inlined_;
    std::vector<Name> names_;
    std::vector<FileExtent> extents_;
    std::vector<SmallFile> small_files_;
};

// The items of one kind that have been read and not yet visited. Each list is in order of inode,
// so only those that have begun and not ended need be looked at.
template <typename Item>
class ItemQueue {
public:
    void add(std::vector<ItemList<Item>>& lists, SpanSets& sets) {
        for (ItemList<Item>& list : lists) {
            normalise(list.holders);
            const uint64_t number = number_of(list.items.front());
            waiting_.emplace(number, Cursor{std::move(list.items), sets.intern(list.holders)});
            next_number_ = std::min(next_number_, number);
        }
    }

    [[nodiscard]] uint64_t next_number() const { return next_number_; }

    std::span<Held<Item>> take(uint64_t number, SpanSets& sets) {
        taken_.clear();
        if (number != next_number_) {
            return {};
        }
        for (; !waiting_.empty() && waiting_.begin()->first == number;
             waiting_.erase(waiting_.begin())) {
            begun_.push_back(std::move(waiting_.begin()->second));
        }
        next_number_ = UINT64_MAX;
        for (size_t at = 0; at < begun_.size();) {
            if (advance(begun_[at], number)) {
                ++at;
            } else {
                std::swap(begun_[at], begun_.back());
                begun_.pop_back();
            }
        }
        if (!waiting_.empty()) {
            next_number_ = std::min(next_number_, waiting_.begin()->first);
        }
        if (taken_.size() > 1) {
            join_equal(sets);
        }
        return taken_;
    }

private:
    struct Cursor {
        std::vector<Item> items;
        SetId holders = empty_set;
        size_t at = 0;
        size_t idle_turns = 0;
    };

    static uint64_t number_of(const Item& item) { return std::get<0>(identity(item)); }

    // Returns whether it stays among those that have begun. One with a long gap waits again.
    bool advance(Cursor& cursor, uint64_t number) {
        constexpr size_t idle_turns_max = 16;
        for (++cursor.idle_turns; number_of(cursor.items[cursor.at]) <= number;) {
            taken_.push_back({cursor.items[cursor.at], cursor.holders});
            cursor.idle_turns = 0;
            if (++cursor.at == cursor.items.size()) {
                return false;
            }
        }
        const uint64_t next = number_of(cursor.items[cursor.at]);
        if (cursor.idle_turns > idle_turns_max) {
            waiting_.emplace(next, std::move(cursor));
            return false;
        }
        next_number_ = std::min(next_number_, next);
        return true;
    }

    void join_equal(SpanSets& sets) {
        const auto order = [](const Held<Item>& held) { return identity(held.item); };
        const auto differs_from = [&](const Held<Item>& one) {
            return [&](const Held<Item>& other) { return order(one) != order(other); };
        };
        auto end = std::find_if(taken_.begin() + 1, taken_.end(), differs_from(taken_[0]));
        if (end != taken_.end()) {
            std::ranges::sort(taken_, {}, order);
            end = std::find_if(taken_.begin() + 1, taken_.end(), differs_from(taken_[0]));
        }
        size_t kept = 0;
        for (auto first = taken_.begin(); first != taken_.end();) {
            const SetId holders = unite_holders({first, end}, sets);
            taken_[kept++] = {first->item, holders};
            first = end;
            if (first != taken_.end()) {
                end = std::find_if(first + 1, taken_.end(), differs_from(*first));
            }
        }
        taken_.resize(kept);
    }

    // Neighbours are mostly in the same lists.
    SetId unite_holders(std::span<const Held<Item>> equal, SpanSets& sets) {
        if (equal.size() == 1) {
            return equal[0].holders;
        }
        if (!std::ranges::equal(equal, last_sets_, {}, &Held<Item>::holders)) {
            last_sets_.resize(equal.size());
            std::ranges::transform(equal, last_sets_.begin(), &Held<Item>::holders);
            last_union_ = sets.unite(last_sets_);
        }
        return last_union_;
    }

    std::multimap<uint64_t, Cursor> waiting_;  // By the inode of the next item.
    std::vector<Cursor> begun_;
    uint64_t next_number_ = UINT64_MAX;
    std::vector<Held<Item>> taken_;
    std::vector<SetId> last_sets_;
    SetId last_union_ = empty_set;
};

class InodeJoiner {
public:
    InodeJoiner(SpanSets& sets, const InodeSweep& sweep) : sets_(sets), sweep_(sweep) {}

    void add(LeafItems found) {
        uint64_t last_named = 0;
        for (const ItemList<Name>& list : found.names) {
            last_named = std::max(last_named, list.items.back().inode);
        }
        lenders_.emplace_back(last_named, std::move(found.lenders));
        versions_.add(found.versions, sets_);
        names_.add(found.names, sets_);
        extents_.add(found.extents, sets_);
        small_files_.add(found.small_files, sets_);
    }

    void visit_below(uint64_t end, const std::function<void(const InodeItems&)>& visit) {
        for (uint64_t number = 0;
             (number = std::min({versions_.next_number(), names_.next_number(),
                                 extents_.next_number(), small_files_.next_number()})) < end;) {
            InodeItems items{number, versions_.take(number, sets_), names_.take(number, sets_),
                             extents_.take(number, sets_)};
            items.small_files =
                without_symbolic_links(small_files_.take(number, sets_), items.versions);
            if (wants_any(sweep_, number, number)) {
                visit(items);
            }
        }
        std::erase_if(lenders_, [&](const auto& lender) { return lender.first < end; });
    }

private:
    std::span<const Held<SmallFile>> without_symbolic_links(std::span<Held<SmallFile>> files,
                                                            std::span<const Held<Inode>> versions) {
        Spans links;
        for (const auto& [inode, holders] : files.empty() ? versions.first(0) : versions) {
            if (inode.kind == Inode::Kind::other) {
                std::ranges::copy(sets_.spans(holders), std::back_inserter(links));
            }
        }
        normalise(links);
        const auto end = std::remove_if(files.begin(), files.end(), [&](const auto& file) {
            return contains(links, sets_.spans(file.holders).front().first);
        });
        return {files.begin(), end};
    }

    SpanSets& sets_;
    const InodeSweep& sweep_;
    ItemQueue<Inode> versions_;
    ItemQueue<Name> names_;
    ItemQueue<FileExtent> extents_;
    ItemQueue<SmallFile> small_files_;
    // Of waiting names, with the last's inode.
    std::vector<std::pair<uint64_t, std::vector<Summary>>> lenders_;
};

}  // namespace

void sweep_inodes(const Volume& volume, const Families& families, SpanSets& sets,
                  const InodeSweep& sweep, const std::function<void(const InodeItems&)>& visit) {
    const std::vector<SharedBlock> leaves = find_leaves(volume, sweep);
    const auto start_of = [&](size_t job) { return std::min(job * leaves_per_job, leaves.size()); };
    const size_t jobs = (leaves.size() + leaves_per_job - 1) / leaves_per_job;
    std::vector<std::unique_ptr<Catalog>> forks(jobs < parallel_jobs_min ? 0 : count_workers() - 1);
    std::ranges::generate(forks, [&] { return volume.indexed().catalog->fork(); });
    InodeJoiner joiner(sets, sweep);
    run_in_order(
        1 + forks.size(), jobs,
        [&](size_t worker, size_t job) {
            return LeafUnpacker(families, sweep)
                .unpack(worker == 0 ? *volume.indexed().catalog : *forks[worker - 1],
                        {leaves.data() + start_of(job), leaves.data() + start_of(job + 1)});
        },
        [&](size_t job, LeafItems found) {
            volume.reporter().progress("finding files", start_of(job), leaves.size());
            joiner.add(std::move(found));
            joiner.visit_below(
                job + 1 < jobs ? leaves[start_of(job + 1)].child.key.objectid : UINT64_MAX, visit);
        });
}

}  // namespace backlog::btrfs
