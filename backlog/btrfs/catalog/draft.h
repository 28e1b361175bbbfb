// A catalog that is being extended. It only ever adds files, so the committed catalog stays whole
// until the index commits the list that finish() returns.
#pragma once

#include "btrfs/catalog/catalog.h"

#include <tsl/robin_set.h>
#include <future>

namespace backlog::btrfs {

// What a mark and sweep keeps.
struct Survivors {
    tsl::robin_set<Pointer, HashPointer> blocks;  // With each, all below it.
    std::vector<uint32_t> steps;  // Each step's new number, or no_step to forget its renames.
};

inline constexpr uint32_t no_step = UINT32_MAX;

class Draft : public Catalog {
public:
    // Hears of all the segments so far, once they are durable. It may run on any thread.
    using OnSaved = std::function<void(const std::vector<SegmentInfo>&)>;

    // New summaries go to a file of their own each time they fill the budget.
    Draft(std::unique_ptr<Directory> directory, std::span<const SegmentInfo> segments,
          size_t budget_bytes = 40 << 20);
    ~Draft() override;

    void add_summary(const SummaryKey& key, Bytes summary);
    // A leaf is whole as soon as it is added.
    void add_whole(const Pointer& node) { wholes_.add({node.address, node.generation}); }
    void add_rename(uint64_t inode, uint32_t step) { renames_.add({inode, step}); }

    // Until end_summaries(), or another call with null, saves them every few seconds.
    void keep_saving(OnSaved on_saved);
    // Starts writing the summaries so far, if they are enough to be worth a file and a sync.
    void end_summaries();
    // Makes the summaries so far durable, and lists the segments.
    std::vector<SegmentInfo> save();

    // Writes the last segment, merging older ones into it where that pays, and makes all durable.
    // Without `chunks` the old record stands. With `survivors` all else is dropped.
    std::vector<SegmentInfo> finish(std::optional<std::string> chunks, std::string inventory,
                                    const Survivors* survivors);

private:
    using Clock = std::chrono::steady_clock;

    [[nodiscard]] SummaryBatch& filling() { return *batches().back(); }
    void spill();
    void await_spill();
    [[nodiscard]] std::vector<SegmentInfo> list(size_t count);
    [[nodiscard]] size_t first_merged(size_t new_bytes, bool sweeps);
    void merge_summaries(size_t first, const Survivors* survivors, SegmentWriter& writer);

    size_t budget_bytes_;
    size_t committed_segments_;
    OnSaved on_saved_;
    Clock::time_point next_save_;
    size_t spilled_bytes_ = 0;
    PairList wholes_;
    PairList renames_;
    // Writes the first of two batches. It is last, so that it ends before what it uses.
    std::future<SegmentInfo> spill_;
};

}  // namespace backlog::btrfs
