// Gathers new summaries in memory, and writes and merges segments.
#include "btrfs/catalog/draft.h"

#include "base/arena.h"
#include "base/huge_allocator.h"
#include "base/system.h"

#include <tsl/robin_map.h>

namespace backlog::btrfs {
namespace {

constexpr size_t write_ahead_bytes_min = 4 << 20;

// The newest segments merge once there are this many of about one size. Large ones wait for a
// sweep, so that a small refresh never pays for a large rewrite.
constexpr size_t merged_segments_min = 4;
constexpr uint64_t merged_bytes_max = 16 << 20;

bool survives(const Survivors* survivors, const Pointer& pointer) {
    return survivors == nullptr || std::ranges::binary_search(survivors->blocks, pointer);
}

void renumber_steps(std::vector<Pair>& renames, const std::vector<uint32_t>& steps) {
    for (Pair& rename : renames) {
        rename.second = rename.second < steps.size() ? steps[rename.second] : no_step;
    }
    std::erase_if(renames, [](const Pair& rename) { return rename.second == no_step; });
}

}  // namespace

class Draft::Batch {
public:
    using Item = std::pair<Pointer, Bytes>;

    [[nodiscard]] size_t bytes() const { return bytes_; }

    void add(const Pointer& pointer, Bytes summary) {
        items_.try_emplace(pointer, memory_.copy(summary));
        bytes_ += summary.size() + 3 * sizeof(Item);
    }

    [[nodiscard]] const Bytes* find(const Pointer& pointer) const {
        const auto found = items_.find(pointer);
        return found != items_.end() ? &found->second : nullptr;
    }

    [[nodiscard]] std::vector<Item> sorted() const {
        std::vector<Item> items(items_.begin(), items_.end());
        std::ranges::sort(items, {}, &Item::first);
        return items;
    }

private:
    Arena memory_;
    tsl::robin_map<Pointer, Bytes, HashPointer, std::equal_to<>, HugeAllocator<Item>> items_;
    size_t bytes_ = 0;
};

Draft::Draft(std::string directory, std::span<const SegmentInfo> segments, size_t budget_bytes)
    : Catalog(std::move(directory), segments),
      budget_bytes_(budget_bytes),
      committed_segments_(segments.size()),
      filling_(std::make_shared<Batch>()) {
    for (const SegmentInfo& info : segments) {
        summaries_ += info.summaries;
    }
}

Draft::~Draft() = default;

std::optional<Summary> Draft::find(const Pointer& pointer) {
    for (const std::shared_ptr<Batch>* batch : {&filling_, &spilling_}) {
        if (const Bytes* packed = *batch ? (*batch)->find(pointer) : nullptr) {
            return Summary(*packed, *batch);
        }
    }
    return Catalog::find(pointer);
}

void Draft::add_summary(const Pointer& pointer, Bytes summary) {
    filling_->add(pointer, summary);
    ++summaries_;
    if (filling_->bytes() >= budget_bytes_) {
        spill();
    }
}

void Draft::add_whole(const Pointer& pointer) {
    wholes_.emplace_back(pointer.address, pointer.generation);
}

void Draft::write_ahead() {
    if (filling_->bytes() >= write_ahead_bytes_min) {
        spill();
    }
}

void Draft::spill() {
    await_spill();
    spilling_ = std::exchange(filling_, std::make_shared<Batch>());
    spill_ = std::async([batch = spilling_.get(), folder = directory()] {
        SegmentWriter writer(folder);
        for (const auto& [pointer, summary] : batch->sorted()) {
            writer.put_summary(pointer, summary);
        }
        return writer.finish();
    });
}

void Draft::await_spill() {
    if (spill_.valid()) {
        segments().push_back(std::make_unique<Segment>(directory(), spill_.get()));
        spilling_.reset();
    }
}

std::vector<Segment*> Draft::choose_merged(size_t new_bytes, const Survivors* survivors) {
    std::vector<Segment*> merged;
    if (survivors != nullptr) {
        // This draft's own spills hold only summaries, and next to no dead ones.
        for (size_t i = 0; i < committed_segments_; ++i) {
            merged.push_back(segments()[i].get());
        }
        return merged;
    }
    uint64_t newer_bytes = std::max<uint64_t>(new_bytes, 64 << 10);
    for (size_t i = segments().size(); i-- > 0;) {
        const uint64_t bytes = segments()[i]->info().seal.bytes;
        if (bytes > 2 * newer_bytes || bytes > merged_bytes_max) {
            break;
        }
        newer_bytes += bytes;
        merged.push_back(segments()[i].get());
    }
    return merged.size() + 1 >= merged_segments_min ? merged : std::vector<Segment*>();
}

void Draft::merge_summaries(std::span<Segment* const> merged, const Survivors* survivors,
                            SegmentWriter& writer) const {
    const std::vector<Batch::Item> fresh = filling_->sorted();
    auto next_fresh = fresh.begin();
    std::vector<Segment::Walk> walks;
    for (const Segment* segment : merged) {
        walks.emplace_back(*segment);
    }
    std::optional<Pointer> written;
    const auto offer = [&](const Pointer& pointer, Bytes summary) {
        if (written != pointer && survives(survivors, pointer)) {
            writer.put_summary(pointer, summary);
            written = pointer;
        }
    };
    while (true) {
        std::erase_if(walks, [](const Segment::Walk& walk) { return walk.done(); });
        const auto walk = std::ranges::min_element(walks, {}, &Segment::Walk::pointer);
        const bool stored = walk != walks.end();
        for (; next_fresh != fresh.end() && (!stored || next_fresh->first <= walk->pointer());
             ++next_fresh) {
            offer(next_fresh->first, next_fresh->second);
        }
        if (!stored) {
            return;
        }
        offer(walk->pointer(), walk->summary());
        walk->next();
    }
}

std::vector<SegmentInfo> Draft::finish(const std::optional<std::string>& chunks, Bytes inventory,
                                       const Survivors* survivors) {
    // A running spill is not yet among the segments, and goes on beside this work.
    const std::vector<Segment*> merged =
        choose_merged(filling_->bytes() + inventory.size(), survivors);
    SegmentWriter writer(directory());
    merge_summaries(merged, survivors, writer);
    if (chunks || !merged.empty()) {
        writer.put_record(Space::chunks, chunks ? *chunks : record(Space::chunks));
    }
    for (Segment* segment : merged) {
        segment->append_pairs(Space::renames, renames_);
        if (survivors == nullptr) {
            segment->append_pairs(Space::wholes, wholes_);
        }
    }
    if (survivors != nullptr) {
        wholes_.clear();
        std::ranges::for_each(survivors->blocks, [&](const Pointer& block) { add_whole(block); });
        renumber_steps(renames_, survivors->steps);
    }
    writer.put_pairs(Space::wholes, std::move(wholes_));
    writer.put_pairs(Space::renames, std::move(renames_));
    writer.put_record(Space::inventory, inventory);
    const SegmentInfo last = writer.finish();
    await_spill();
    sync_directory(directory());

    std::vector<SegmentInfo> list;
    for (const auto& segment : segments()) {
        if (std::ranges::find(merged, segment.get()) == merged.end()) {
            list.push_back(segment->info());
        }
    }
    list.push_back(last);
    return list;
}

}  // namespace backlog::btrfs
