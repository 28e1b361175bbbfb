// Leaves are read in the order of their first keys, so an inode below the next leaf's first is
// complete.
#include "btrfs/view/inodes.h"

#include "base/parallel.h"

#include <map>

namespace backlog::btrfs {
namespace {

constexpr size_t leaves_per_job = 128;
constexpr size_t text_bytes_per_job = 64 << 10;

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

template <typename Item>
uint64_t number_of(const Item& item) {
    return std::get<0>(identity(item));
}

// The items of one kind, as lists that a run of leaves have alike, as the versions of one leaf
// mostly do. They lie end to end, since memory that another thread frees is dear.
template <typename Item>
struct ItemLists {
    // Where a list begins.
    struct Start {
        size_t item;
        size_t span;
    };

    // Makes a list of what was appended to `items` since the last call, unless the last list is the
    // same. Returns whether there was anything.
    bool close(const SharedBlock& leaf) {
        const auto added = std::span(items).subspan(closed);
        if (added.empty()) {
            return false;
        }
        const auto is_same = [](const Item& a, const Item& b) {
            return identity(a) == identity(b);
        };
        if (!starts.empty() && std::ranges::equal(items_of(starts.size() - 1), added, is_same)) {
            items.resize(closed);
            repeat(leaf);
        } else {
            starts.push_back({std::exchange(closed, items.size()), holders.size()});
            holders.insert(holders.end(), leaf.holders.begin(), leaf.holders.end());
            for (const Item& item : added) {
                last_inode = std::max(last_inode, number_of(item));
            }
        }
        return true;
    }

    // This leaf has the last list too.
    void repeat(const SharedBlock& leaf) {
        for (const backlog_holder_span span : leaf.holders) {
            append_span(holders, span);
        }
    }

    [[nodiscard]] std::span<const Item> items_of(size_t list) const {
        return std::span(items)
            .first(list + 1 < starts.size() ? starts[list + 1].item : closed)
            .subspan(starts[list].item);
    }
    // In no order.
    [[nodiscard]] SpanView holders_of(size_t list) const {
        return std::span(holders)
            .first(list + 1 < starts.size() ? starts[list + 1].span : holders.size())
            .subspan(starts[list].span);
    }

    std::vector<Item> items;
    Spans holders;
    std::vector<Start> starts;
    size_t closed = 0;  // So many items are in lists.
    uint64_t last_inode = 0;
};

// What a stretch of leaves has. Any thread can make it.
struct LeafItems {
    [[nodiscard]] uint64_t last_inode() const {
        return std::max(
            {versions.last_inode, names.last_inode, extents.last_inode, small_files.last_inode});
    }

    ItemLists<Inode> versions;
    ItemLists<Name> names;
    ItemLists<FileExtent> extents;
    ItemLists<SmallFile> small_files;
    std::unique_ptr<std::pmr::monotonic_buffer_resource> text =
        std::make_unique<std::pmr::monotonic_buffer_resource>(text_bytes_per_job);
};

class LeafUnpacker {
public:
    LeafUnpacker(Catalog& catalog, const Families& families, const InodeSweep& sweep)
        : catalog_(catalog), families_(families), sweep_(sweep) {}

    LeafItems unpack(std::span<const SharedBlock> leaves) {
        LeafItems found;
        // One stretch is much like the next.
        found.versions.items.reserve(last_counts_[0] * 5 / 4);
        found.names.items.reserve(last_counts_[1] * 5 / 4);
        found.extents.items.reserve(last_counts_[2] * 5 / 4);
        last_inodes_.clear();
        Bytes last_names;
        for (const SharedBlock& leaf : leaves) {
            const Summary summary = catalog_.glance(leaf.child, 0);
            unpack_inodes(summary, leaf, found);
            if (sweep_.with_extents) {
                summary.extents(found.extents.items);
                found.extents.close(leaf);
            }
            const Bytes packed = summary.packed_names();
            if (packed.empty()) {
                continue;
            }
            if (packed == last_names) {
                found.names.repeat(leaf);
            } else {
                last_names = copy_into(*found.text, packed);
                unpack_names(last_names, found.names.items);
                found.names.close(leaf);
            }
        }
        last_counts_ = {found.versions.closed, found.names.closed, found.extents.closed};
        return found;
    }

private:
    void unpack_inodes(const Summary& summary, const SharedBlock& leaf, LeafItems& found) {
        if (const Bytes packed = summary.packed_inodes();
            !packed.empty() && packed == last_inodes_) {
            found.versions.repeat(leaf);
        } else {
            inlined_.clear();
            summary.inodes(found.versions.items, inlined_);
            last_inodes_ = found.versions.close(leaf) ? packed : Bytes();
        }
        for (const InlineExtent& extent : inlined_) {
            found.small_files.items.push_back(
                {extent, leaf.child.pointer.address,
                 families_.writer(leaf.holders.front().first, extent.generation)});
        }
        found.small_files.close(leaf);
    }

    Catalog& catalog_;
    const Families& families_;
    const InodeSweep& sweep_;
    std::string last_inodes_;  // The last section that was unpacked, if it has any inode.
    std::vector<InlineExtent> inlined_;
    std::array<size_t, 3> last_counts_{};
};

// The items of one kind that have been read and not yet visited. Each list is in order of inode,
// so only those that have begun and not ended need be looked at.
template <typename Item>
class ItemQueue {
public:
    // The items must stay until they have been taken.
    void add(const ItemLists<Item>& lists, SpanSets& sets) {
        Spans holders;
        for (size_t list = 0; list < lists.starts.size(); ++list) {
            holders.assign(lists.holders_of(list).begin(), lists.holders_of(list).end());
            normalise(holders);
            wait({lists.items_of(list), sets.intern(holders)});
        }
    }

    [[nodiscard]] uint64_t next_number() const { return next_number_; }

    std::span<Held<Item>> take(uint64_t number, SpanSets& sets) {
        return number == next_number_ ? take_next(sets) : std::span<Held<Item>>();
    }

private:
    struct Cursor {
        std::span<const Item> rest;
        SetId holders = empty_set;
        uint32_t idle_turns = 0;
    };

    void wait(const Cursor& cursor) {
        const uint64_t number = number_of(cursor.rest.front());
        waiting_.emplace(number, cursor);
        first_waiting_ = std::min(first_waiting_, number);
        next_number_ = std::min(next_number_, number);
    }

    void begin_waiting(uint64_t number) {
        for (; !waiting_.empty() && waiting_.begin()->first == number;
             waiting_.erase(waiting_.begin())) {
            begun_.push_back(waiting_.begin()->second);
        }
        first_waiting_ = waiting_.empty() ? UINT64_MAX : waiting_.begin()->first;
    }

    std::span<Held<Item>> take_next(SpanSets& sets) {
        const uint64_t number = next_number_;
        if (first_waiting_ == number) {
            begin_waiting(number);
        }
        taken_.clear();
        next_number_ = first_waiting_;
        for (size_t at = 0; at < begun_.size();) {
            if (advance(begun_[at], number)) {
                ++at;
            } else {
                begun_[at] = begun_.back();
                begun_.pop_back();
            }
        }
        if (taken_.size() > 1) {
            join_equal(sets);
        }
        return taken_;
    }

    // Returns whether it stays among those that have begun. One with a long gap waits again.
    bool advance(Cursor& cursor, uint64_t number) {
        constexpr uint32_t idle_turns_max = 16;
        for (++cursor.idle_turns; number_of(cursor.rest.front()) <= number;) {
            taken_.push_back({cursor.rest.front(), cursor.holders});
            cursor.idle_turns = 0;
            cursor.rest = cursor.rest.subspan(1);
            if (cursor.rest.empty()) {
                return false;
            }
        }
        if (cursor.idle_turns > idle_turns_max) {
            wait(cursor);
            return false;
        }
        next_number_ = std::min(next_number_, number_of(cursor.rest.front()));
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
    uint64_t first_waiting_ = UINT64_MAX;
    std::vector<Cursor> begun_;
    uint64_t next_number_ = UINT64_MAX;
    std::vector<Held<Item>> taken_;
    std::vector<SetId> last_sets_;
    SetId last_union_ = empty_set;
};

class InodeJoiner {
public:
    InodeJoiner(SpanSets& sets, const InodeSweep& sweep) : sets_(sets), sweep_(sweep) {}

    void add(LeafItems stretch) {
        const LeafItems& found = stretches_.emplace_back(std::move(stretch));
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
            if (const auto files = small_files_.take(number, sets_); !files.empty()) {
                items.small_files = without_symbolic_links(files, items.versions);
            }
            if (sweep_.wants_any(number, number)) {
                visit(items);
            }
        }
        std::erase_if(stretches_, [&](const LeafItems& each) { return each.last_inode() < end; });
    }

private:
    std::span<const Held<SmallFile>> without_symbolic_links(std::span<Held<SmallFile>> files,
                                                            std::span<const Held<Inode>> versions) {
        Spans links;
        for (const auto& [inode, holders] : versions) {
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
    std::vector<LeafItems> stretches_;  // Those that have items in the queues.
};

}  // namespace

void sweep_inodes(const Volume& volume, const Families& families, SpanSets& sets,
                  const InodeSweep& sweep, const std::function<void(const InodeItems&)>& visit) {
    Catalogs catalogs(volume);
    const std::vector<SharedBlock> leaves = find_leaves(volume, sweep, catalogs);
    const auto start_of = [&](size_t job) { return std::min(job * leaves_per_job, leaves.size()); };
    const size_t jobs = (leaves.size() + leaves_per_job - 1) / leaves_per_job;
    std::vector<LeafUnpacker> unpackers;
    for (const size_t workers = catalogs.prepare(leaves.size()); unpackers.size() < workers;) {
        unpackers.emplace_back(catalogs[unpackers.size()], families, sweep);
    }
    InodeJoiner joiner(sets, sweep);
    run_in_order(
        unpackers.size(), jobs,
        [&](size_t worker, size_t job) {
            return unpackers[worker].unpack(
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
