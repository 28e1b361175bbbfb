// A catalog that is being extended. It only ever adds files, so the committed catalog stays whole
// until the index commits the list that finish() returns.
#pragma once

#include "btrfs/catalog/catalog.h"

#include <future>

namespace backlog::btrfs {

// What a mark and sweep keeps.
struct Survivors {
    std::vector<Pointer> blocks;  // Sorted. With each, all below it.
    std::vector<uint32_t> steps;  // Each step's new number, or no_step to forget its renames.
};

inline constexpr uint32_t no_step = UINT32_MAX;

class Draft : public Catalog {
public:
    // New summaries go to a file of their own, in the background, each time they fill the budget.
    Draft(std::string directory, std::span<const SegmentInfo> segments,
          size_t budget_bytes = size_t{128} << 20);
    ~Draft() override;

    [[nodiscard]] std::optional<Summary> find(const Pointer& pointer) override;

    void add_summary(const Pointer& pointer, Bytes summary);
    void add_whole(const Pointer& pointer);
    void add_rename(uint64_t inode, uint32_t step) { renames_.emplace_back(inode, step); }

    // Starts writing the summaries so far, if they are enough to be worth a file and a sync.
    void write_ahead();

    // The summaries that the catalog will have if nothing is swept.
    [[nodiscard]] uint64_t summaries() const { return summaries_; }

    // Writes the last segment, merging older ones into it where that pays, and makes all durable.
    // Without `chunks` the old record stands. With `survivors` all else is dropped.
    std::vector<SegmentInfo> finish(const std::optional<std::string>& chunks, Bytes inventory,
                                    const Survivors* survivors);

private:
    class Batch;

    void spill();
    void await_spill();
    [[nodiscard]] std::vector<Segment*> choose_merged(size_t new_bytes, const Survivors* survivors);
    void merge_summaries(std::span<Segment* const> merged, const Survivors* survivors,
                         SegmentWriter& writer) const;

    size_t budget_bytes_;
    size_t committed_segments_;
    uint64_t summaries_ = 0;
    std::shared_ptr<Batch> filling_;
    std::shared_ptr<Batch> spilling_;  // Immutable while `spill_` runs.
    std::future<SegmentInfo> spill_;
    std::vector<Pair> wholes_;
    std::vector<Pair> renames_;
};

}  // namespace backlog::btrfs
