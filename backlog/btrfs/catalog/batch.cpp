// A leaf whose names and entries are those of the last one at its place shares their bytes.
#include "btrfs/catalog/batch.h"

namespace backlog::btrfs {

void SummaryBatch::add(const SummaryKey& key, Bytes summary) {
    if (!numbers_.try_emplace(key.pointer(), static_cast<uint32_t>(items_.size())).second) {
        return;
    }
    auto [front, back] = SplitSummary::of(summary);
    if (!back.empty()) {
        Bytes& last = last_backs_[key.place];
        if (last != back) {
            last = memory_.copy(back);
            bytes_ += back.size();
        }
        back = last;
    }
    items_.push_back({key, {memory_.copy(front), back}});
    // The tables, and the sorted copy.
    bytes_ += front.size() + 4 * sizeof items_[0];
}

void SummaryBatch::clear() {
    memory_.clear();
    items_.clear();
    numbers_.clear();
    last_backs_.clear();
    bytes_ = 0;
}

const SplitSummary* SummaryBatch::find(const Pointer& pointer) const {
    const auto found = numbers_.find(pointer);
    return found != numbers_.end() ? &items_[found->second].second : nullptr;
}

std::vector<SegmentWriter::Item> SummaryBatch::sorted() const {
    std::vector<SegmentWriter::Item> items = items_;
    std::ranges::sort(items, {}, &SegmentWriter::Item::first);
    return items;
}

}  // namespace backlog::btrfs
