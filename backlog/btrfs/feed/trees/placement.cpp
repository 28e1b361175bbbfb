// Outdated holders stay until the end, since they may be the closest relatives of new ones. Each
// placement closes one checkpoint.
//
// Subvolumes are planned in rounds, by their nodes alone. Other threads compare a round's leaves
// while the round before goes into the index.
#include "btrfs/feed/trees/placement.h"

#include "btrfs/feed/trees/diff.h"
#include "btrfs/feed/trees/relatives.h"

namespace backlog::btrfs {
namespace {

constexpr size_t batch_references = 1024;
constexpr size_t round_blocks_max = 48 << 10;

// Gathers references for backlog_add() or backlog_remove().
class Updates {
public:
    using Apply = decltype(&backlog_add);

    Updates(backlog_index* index, Apply apply) : index_(index), apply_(apply) {}

    void put(backlog_line line, const FileExtent& extent) {
        batch_.push_back({extent.start, extent.length, extent.inode, extent.offset, extent.skip,
                          extent.used, line, extent.flags, 0});
        if (batch_.size() == batch_references) {
            flush();
        }
    }

    void put_blocks(backlog_line line, const BlockDiff::Side& blocks, uint64_t node_bytes) {
        for (size_t level = 0; level < tree_levels; ++level) {
            for (const Child& block : blocks[level]) {
                put(line,
                    {0, level, block.pointer.address, node_bytes, 0, node_bytes, BACKLOG_METADATA});
            }
        }
    }

    void flush() {
        check(apply_(index_, batch_.data(), batch_.size()));
        count_ += batch_.size();
        batch_.clear();
    }

    [[nodiscard]] uint64_t count() const { return count_; }

private:
    backlog_index* index_;
    Apply apply_;
    std::vector<backlog_reference> batch_;
    uint64_t count_ = 0;
};

class Placer {
public:
    Placer(backlog_index* index, Draft& catalog, Inventory& inventory,
           std::span<const SubvolumeRoot> roots, Layout layout)
        : index_(index),
          catalog_(catalog),
          inventory_(inventory),
          roots_(roots),
          layout_(layout),
          relatives_(catalog, roots),
          adds_(index, backlog_add),
          removes_(index, backlog_remove) {}

    Placed run(const Reporter& reporter) {
        ChangeCounts changes;
        std::vector<const SubvolumeRoot*> pending;
        for (const SubvolumeRoot& root : roots_) {
            if (!is_same_tree(inventory_.find(root.id), root)) {
                pending.push_back(&root);
            }
        }
        for (IndexedSubvolume& old : std::exchange(inventory_.subvolumes, {})) {
            const auto now = std::ranges::lower_bound(roots_, old.root.id, {}, &SubvolumeRoot::id);
            const bool exists =
                now != roots_.end() && now->id == old.root.id && now->uuid == old.root.uuid;
            const bool current = exists && is_same_tree(&old, *now);
            if (current) {
                old.root = *now;
            }
            changes.subvolumes_dropped += exists ? 0 : 1;
            add_slot(std::move(old), !current);
        }
        relatives_.sort(pending);
        std::span<const SubvolumeRoot* const> rest = pending;
        for (Round round = plan_round(rest); !round.plans.empty();) {
            Round next = plan_round(rest);
            for (size_t number = 0; number < round.plans.size(); ++number) {
                reporter.progress("indexing subvolumes", changes.subvolumes_indexed++,
                                  pending.size());
                place(round.plans[number], *round.diffs, number);
            }
            round = std::move(next);
        }
        count_blocks_left();
        drop_outdated();
        changes.references_added = adds_.count();
        changes.references_removed = removes_.count();
        return {changes, blocks_left_max_};
    }

private:
    // Numbered as in `relatives_`.
    struct Slot {
        IndexedSubvolume subvolume;
        bool outdated = false;
        bool overwritten = false;  // It was a head, and its line has moved on.
        bool is_head = subvolume.holder.version.number == BACKLOG_HEAD;  // Once all plans are done.
    };

    struct Plan {
        size_t slot = 0;
        std::optional<size_t> base;
        bool advances = false;  // It takes over the base's line.
    };

    struct Round {
        std::vector<Plan> plans;
        std::unique_ptr<LeafDiffs> diffs;
    };

    void add_slot(IndexedSubvolume subvolume, bool outdated) {
        relatives_.add(subvolume.root, outdated);
        slots_.push_back({std::move(subvolume), outdated});
    }

    backlog_line new_line(const SubvolumeRoot& root) {
        return {layout_ == Layout::data_by_id ? root.id : inventory_.next_line++};
    }

    [[nodiscard]] bool may_advance(const Slot& slot, const SubvolumeRoot& next) const {
        return layout_ == Layout::whole && slot.is_head &&
               Relatives::continues(slot.subvolume.root, next);
    }

    // Takes some subvolumes off the front.
    Round plan_round(std::span<const SubvolumeRoot* const>& rest) {
        Round round;
        std::vector<BlockDiff> diffs;
        for (size_t blocks = 0; !rest.empty() && blocks < round_blocks_max;
             rest = rest.subspan(1)) {
            round.plans.push_back(plan(*rest.front(), diffs.emplace_back()));
            blocks += count_blocks(diffs.back().lost) + count_blocks(diffs.back().gained) + 1;
        }
        round.diffs = std::make_unique<LeafDiffs>(catalog_, std::move(diffs));
        return round;
    }

    Plan plan(const SubvolumeRoot& root, BlockDiff& diff) {
        std::optional<size_t> base;
        size_t least_cost = SIZE_MAX;
        for (const size_t number : relatives_.find(root)) {
            const Slot& slot = slots_[number];
            BlockDiff candidate = diff_blocks(catalog_, slot.subvolume.root.tree, root.tree);
            // A clone is worth its extra line only if it saves much.
            const size_t cost = (count_blocks(candidate.lost) + count_blocks(candidate.gained)) *
                                (may_advance(slot, root) ? 1 : 2);
            if (cost < least_cost) {
                least_cost = cost;
                base = number;
                diff = std::move(candidate);
            }
        }
        const bool advances = base && may_advance(slots_[*base], root);
        if (!base) {
            diff = diff_blocks(catalog_, std::nullopt, root.tree);
        } else if (advances && slots_[*base].outdated) {
            slots_[*base].overwritten = true;
            relatives_.withdraw(*base);
            blocks_left_max_ += count_blocks(diff.lost);
        } else if (advances) {
            slots_[*base].is_head = false;
        }
        add_slot({.root = root, .holder = {{}, {BACKLOG_HEAD}}}, false);
        return {slots_.size() - 1, base, advances};
    }

    void place(const Plan& plan, LeafDiffs& diffs, size_t number) {
        IndexedSubvolume& own = slots_[plan.slot].subvolume;
        if (plan.base) {
            own.holder.line = line_from(slots_[*plan.base], plan.advances, own.root);
        } else {
            own.holder.line = new_line(own.root);
            check(backlog_create_line(index_, own.holder.line));
        }
        own.step = feed(own.holder.line, diffs, number,
                        plan.base ? slots_[*plan.base].subvolume.step : no_step);
    }

    // Returns a line whose head equals the base's holder, and belongs to no subvolume.
    backlog_line line_from(Slot& base, bool advances, const SubvolumeRoot& next) {
        backlog_holder& holder = base.subvolume.holder;
        if (advances) {
            if (!base.outdated) {
                check(backlog_snapshot(index_, holder.line, &holder.version));
            }
            return holder.line;
        }
        const backlog_line clone = new_line(next);
        backlog_version origin = holder.version;
        const bool is_head = origin.number == BACKLOG_HEAD;
        if (is_head) {
            check(backlog_snapshot(index_, holder.line, &origin));
        }
        check(backlog_clone(index_, clone, holder.line, origin));
        if (is_head) {
            check(backlog_drop_snapshot(index_, holder.line, origin));
        }
        return clone;
    }

    // Returns the step that the line's head is at afterwards.
    uint32_t feed(backlog_line line, LeafDiffs& diffs, size_t number, uint32_t base_step) {
        const BlockDiff& diff = diffs.blocks(number);
        const auto new_step = static_cast<uint32_t>(inventory_.step_parents.size());
        std::optional<uint64_t> last_renamed;
        LeafChanges changes{
            .lost = [&](const FileExtent& extent) { removes_.put(line, extent); },
            .gained = [&](const FileExtent& extent) { adds_.put(line, extent); },
        };
        if (base_step != no_step) {
            changes.renamed = [&](uint64_t inode) {
                if (std::exchange(last_renamed, inode) != inode) {
                    catalog_.add_rename(inode, new_step);
                }
            };
        }
        if (layout_ == Layout::whole) {
            removes_.put_blocks(line, diff.lost, inventory_.node_bytes);
            adds_.put_blocks(line, diff.gained, inventory_.node_bytes);
        }
        diffs.report(number, changes);
        removes_.flush();
        adds_.flush();
        check(backlog_checkpoint(index_, nullptr));
        if (base_step != no_step && !last_renamed) {
            return base_step;
        }
        inventory_.step_parents.push_back(base_step);
        return new_step;
    }

    // Takes the outdated trees away one by one. A block whose last holder goes is in no relative
    // that is left, whichever is tried.
    void count_blocks_left() {
        for (size_t number = 0; number < slots_.size(); ++number) {
            if (const Slot& slot = slots_[number]; slot.outdated && !slot.overwritten) {
                relatives_.withdraw(number);
                const SubvolumeRoot& root = slot.subvolume.root;
                std::optional<uint64_t> least;
                const auto count_beside = [&](const std::optional<Subtree>& other) {
                    return count_blocks(diff_blocks(catalog_, other, root.tree).gained);
                };
                for (const size_t other : relatives_.find(root)) {
                    least = std::min(least.value_or(UINT64_MAX),
                                     count_beside(slots_[other].subvolume.root.tree));
                }
                blocks_left_max_ += least ? *least : count_beside(std::nullopt);
            }
        }
    }

    void drop_outdated() {
        for (Slot& slot : slots_) {
            const backlog_holder holder = slot.subvolume.holder;
            if (!slot.outdated) {
                inventory_.subvolumes.push_back(std::move(slot.subvolume));
            } else if (!slot.is_head) {
                check(backlog_drop_snapshot(index_, holder.line, holder.version));
            } else if (!slot.overwritten) {
                check(backlog_drop_line(index_, holder.line));
            }
        }
        std::ranges::sort(inventory_.subvolumes, {},
                          [](const IndexedSubvolume& subvolume) { return subvolume.root.id; });
    }

    backlog_index* index_;
    Draft& catalog_;
    Inventory& inventory_;
    std::span<const SubvolumeRoot> roots_;
    Layout layout_;
    Relatives relatives_;
    std::vector<Slot> slots_;
    Updates adds_;
    Updates removes_;
    uint64_t blocks_left_max_ = 0;
};

}  // namespace

bool is_same_tree(const IndexedSubvolume* indexed, const SubvolumeRoot& root) {
    return indexed != nullptr && indexed->root.uuid == root.uuid && indexed->root.tree == root.tree;
}

Placed place_subvolumes(backlog_index* index, Draft& catalog, Inventory& inventory,
                        std::span<const SubvolumeRoot> roots, Layout layout,
                        const Reporter& reporter) {
    return Placer(index, catalog, inventory, roots, layout).run(reporter);
}

}  // namespace backlog::btrfs
