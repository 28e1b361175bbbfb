// Hands sets of subvolumes down the trees, level by level: a block is held by whatever holds one
// of its parents. So each distinct block is read once, and each reference meets the index's answer
// as one set. A volume with more references than fit in memory is walked once for each slice.
#include "btrfs/feed/verify.h"

#include "base/spans.h"
#include "btrfs/feed/trees/capture.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>
#include <xxhash.h>
#include <mutex>

namespace backlog::btrfs {
namespace {

constexpr uint64_t slice_references = 3'000'000;

// Start, length, inode, offset, skip, used and flags.
using Reference = std::array<uint64_t, 7>;

struct HashReference {
    size_t operator()(const Reference& reference) const {
        return XXH3_64bits(reference.data(), sizeof reference);
    }
};

std::optional<Reference> data_reference(const Key& key, Bytes item) {
    if (key.type != BTRFS_EXTENT_DATA_KEY ||
        load<uint8_t>(item, offsetof(btrfs_file_extent_item, type)) == BTRFS_FILE_EXTENT_INLINE) {
        return std::nullopt;
    }
    const auto raw = load<btrfs_file_extent_item>(item);
    if (raw.disk_bytenr == 0 || raw.num_bytes == 0) {
        return std::nullopt;
    }
    uint64_t flags = raw.type == BTRFS_FILE_EXTENT_PREALLOC ? BACKLOG_PREALLOCATED : 0;
    flags |= raw.compression != 0 ? BACKLOG_COMPRESSED : 0;
    return Reference{
        le64toh(raw.disk_bytenr), le64toh(raw.disk_num_bytes), key.objectid, key.offset,
        le64toh(raw.offset),      le64toh(raw.num_bytes),      flags};
}

class Verifier {
public:
    Verifier(const OpenIndex& indexed, Disk& disk, const Reporter& reporter,
             const DifferenceVisitor& visit)
        : indexed_(indexed), disk_(disk), reporter_(reporter), visit_(visit) {}

    backlog_btrfs_verification run(bool as_indexed) {
        choose_trees(as_indexed);
        const backlog_stats counts = stats(indexed_.index.get());
        slices_ = 1 + (counts.from_records + counts.combined_records) / slice_references;
        for (slice_ = 0; slice_ < slices_; ++slice_) {
            walk();
            compare();
        }
        verification_.subvolumes_skipped = count_holders(skipped_);
        verification_.subvolumes =
            static_cast<uint32_t>(ids_.size()) - verification_.subvolumes_skipped;
        if (!skipped_.empty()) {
            reporter_.notice("these subvolumes changed meanwhile, and were not verified:" +
                             list_ids(skipped_));
        }
        if (const Spans recalled = subtract(recalled_, skipped_); !recalled.empty()) {
            verification_.subvolumes_recalled = count_holders(recalled);
            reporter_.notice(
                "these subvolumes changed meanwhile, and the catalog stood in for the tree blocks "
                "that the volume has reused:" +
                list_ids(recalled));
        }
        return verification_;
    }

private:
    using Level = tsl::robin_map<Pointer, Spans, HashPointer>;

    // Subvolumes that the index lacks get numbers after its holders'.
    void choose_trees(bool as_indexed) {
        Roots roots = latest_roots(disk_, true);
        if (as_indexed &&
            (roots.generation > indexed_.anchor.generation ||
             (indexed_.anchor.conditions & BACKLOG_BTRFS_CONDITION_MIXED_COMMITS) != 0)) {
            roots.subvolumes.clear();
            for (const IndexedSubvolume& subvolume : indexed_.inventory.subvolumes) {
                roots.subvolumes.push_back(subvolume.root);
            }
        }
        for (const IndexedSubvolume* subvolume : indexed_.by_holder) {
            const SubvolumeRoot* root = roots.find(subvolume->root.id);
            ids_.push_back(subvolume->root.id);
            trees_.push_back(root != nullptr ? std::optional(root->tree) : std::nullopt);
        }
        for (const SubvolumeRoot& root : roots.subvolumes) {
            if (indexed_.inventory.find(root.id) == nullptr) {
                ids_.push_back(root.id);
                trees_.emplace_back(root.tree);
            }
        }
    }

    void walk() {
        std::array<Level, tree_levels> levels;
        for (uint32_t number = 0; number < trees_.size(); ++number) {
            if (const std::optional<Subtree>& tree = trees_[number]) {
                hold(levels[tree->level][tree->pointer], {{number, number + 1}});
            }
        }
        for (uint8_t level = tree_levels; level-- > 0;) {
            const Level holders = std::move(levels[level]);
            std::vector<Subtree> blocks;
            for (const auto& entry : holders) {
                blocks.push_back({entry.first, level});
            }
            std::ranges::sort(blocks);
            read_level(blocks, holders, levels[level > 0 ? level - 1 : 0]);
        }
    }

    void read_level(std::span<const Subtree> blocks, const Level& holders, Level& below) {
        std::mutex mutex;
        std::vector<std::pair<Subtree, uint64_t>> fingerprints;
        std::vector<Unreadable> failures;
        const auto good = [&](size_t /*worker*/, size_t index, const TreeBlock& block) {
            const Spans& set = holders.at(blocks[index].pointer);
            const std::scoped_lock lock(mutex);
            fingerprints.emplace_back(blocks[index], block.fingerprint());
            if (indexed_.anchor.has_tree_blocks()) {
                expect(block_reference(blocks[index]), set);
            }
            for (uint32_t slot = 0; slot < block.count(); ++slot) {
                if (block.level() > 0) {
                    hold(below[block.child(slot).pointer], set);
                } else if (const auto found = data_reference(block.key(slot), block.item(slot))) {
                    expect(*found, set);
                }
            }
        };
        const auto bad = [&](size_t /*index*/, const Unreadable& unreadable) {
            const std::scoped_lock lock(mutex);
            failures.push_back(unreadable);
        };
        const auto progress = [&](size_t done) {
            reporter_.progress("walking the trees", verification_.blocks_read + done, 0);
        };
        disk_.read_many(blocks, {good, bad, progress});
        verification_.blocks_read += blocks.size();
        require_explained(failures, holders);
        for (const Unreadable& failure : failures) {
            recall(failure.block(), holders.at(failure.block().pointer), below);
        }
        // Names are in no reference, so only this shows that the catalog is of the same blocks.
        for (const auto& [block, fingerprint] : fingerprints) {
            const auto summary = slice_ == 0 ? indexed_.catalog->find(block) : std::nullopt;
            if (summary && summary->fingerprint() != fingerprint) {
                report(block_reference(block), holders.at(block.pointer), true);
            }
        }
    }

    // A block may have been reused only if every tree that led to it has changed since.
    void require_explained(std::span<const Unreadable> failures, const Level& holders) {
        if (failures.empty()) {
            return;
        }
        const Roots roots = latest_roots(disk_, true);
        for (const Unreadable& failure : failures) {
            for (const backlog_holder_span& span : holders.at(failure.block().pointer)) {
                for (uint32_t number = span.first; number < span.end; ++number) {
                    const SubvolumeRoot* now = roots.find(ids_[number]);
                    if (now != nullptr && trees_[number] == now->tree) {
                        throw Unreadable(failure);
                    }
                }
            }
        }
    }

    // What the indexer read in a block that is gone still checks all that it did afterwards.
    void recall(const Subtree& block, const Spans& set, Level& below) {
        const std::optional<Summary> summary = indexed_.catalog->find(block);
        if (!summary || summary->level() != block.level) {
            return hold(skipped_, set);
        }
        hold(recalled_, set);
        expect(block_reference(block), set);
        if (block.level > 0) {
            for (const Child& child : summary->children(block.pointer.generation)) {
                hold(below[child.pointer], set);
            }
            return;
        }
        std::vector<FileExtent> extents;
        summary->extents(extents);
        for (const FileExtent& own : extents) {
            expect({own.start, own.length, own.inode, own.offset, own.skip, own.used, own.flags},
                   set);
        }
    }

    [[nodiscard]] Reference block_reference(const Subtree& block) const {
        const uint64_t bytes = disk_.superblock().node_bytes;
        return {block.pointer.address, bytes, 0, block.level, 0, bytes, BACKLOG_METADATA};
    }

    static void hold(Spans& holders, const Spans& more) { holders = unite(holders, more); }

    [[nodiscard]] bool is_in_slice(const Reference& reference) const {
        return slices_ == 1 || (HashReference()(reference) >> 32) % slices_ == slice_;
    }

    void expect(const Reference& reference, const Spans& set) {
        if (is_in_slice(reference)) {
            hold(expected_[reference], set);
            verification_.references += count_holders(set);
        }
    }

    void compare() {
        query(indexed_.index.get(), {&every_address, 1}, BACKLOG_QUERY_WHOLE_EXTENT,
              [&](const backlog_answer& answer) {
                  const Reference reference{answer.start,  answer.length, answer.inode,
                                            answer.offset, answer.skip,   answer.used,
                                            answer.flags};
                  if (is_in_slice(reference)) {
                      Spans wanted;
                      if (auto found = expected_.find(reference); found != expected_.end()) {
                          wanted.swap(found.value());
                      }
                      report(reference, subtract(wanted, spans(answer.holders)), true);
                      report(reference, subtract(spans(answer.holders), wanted), false);
                  }
              });
        for (const auto& [reference, set] : expected_) {
            report(reference, set, true);
        }
        expected_.clear();
    }

    void for_each_id(const Spans& set, const std::function<void(uint64_t)>& visit) const {
        for (const backlog_holder_span& span : set) {
            std::for_each(ids_.begin() + span.first, ids_.begin() + span.end, std::cref(visit));
        }
    }

    [[nodiscard]] std::string list_ids(const Spans& set) const {
        std::string ids;
        for_each_id(set, [&](uint64_t id) { ids += fmt::format(" {}", id); });
        return ids;
    }

    void report(const Reference& reference, const Spans& set, bool missing) {
        if (set.empty()) {
            return;
        }
        for_each_id(subtract(set, skipped_), [&](uint64_t id) {
            ++verification_.differences;
            visit_({id, missing ? 1U : 0U, static_cast<uint32_t>(reference[6]), reference[0],
                    reference[1], reference[2], reference[3], reference[4], reference[5]});
        });
    }

    const OpenIndex& indexed_;
    Disk& disk_;
    const Reporter& reporter_;
    const DifferenceVisitor& visit_;
    std::vector<uint64_t> ids_;
    std::vector<std::optional<Subtree>> trees_;
    uint64_t slices_ = 1;
    uint64_t slice_ = 0;
    tsl::robin_map<Reference, Spans, HashReference> expected_;
    Spans skipped_;
    Spans recalled_;
    backlog_btrfs_verification verification_{};
};

}  // namespace

backlog_btrfs_verification compare_with_trees(const OpenIndex& indexed, Disk& disk, bool as_indexed,
                                              const Reporter& reporter,
                                              const DifferenceVisitor& visit) {
    return Verifier(indexed, disk, reporter, visit).run(as_indexed);
}

}  // namespace backlog::btrfs
