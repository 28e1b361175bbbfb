#include "index/store/page_cache.h"

#include <algorithm>

namespace backlog {
namespace {

constexpr uint64_t capacity_pages_min = 4;

}  // namespace

PageCache::PageCache(uint64_t budget_bytes)
    : capacity_(static_cast<uint32_t>(
          std::clamp<uint64_t>(budget_bytes / BL_PAGE_BYTES, capacity_pages_min, INT32_MAX))) {}

void PageCache::add_chunk() {
    const size_t frames = std::min<size_t>(chunk_frames, capacity_ - owners_.size());
    const size_t bytes = frames * BL_PAGE_BYTES;
    // Huge pages spare random lookups their TLB misses, but a handle that reads little should not
    // pay to have one zeroed.
    const bool huge = frames == chunk_frames && !chunks_.empty();
    Mapping chunk = huge ? map_huge_pages(bytes) : map_pages(bytes);
    stays_.resize(owners_.size() + frames);
    chunks_.push_back(std::move(chunk));
}

uint32_t PageCache::take_frame() {
    if (owners_.size() < capacity_) {
        if (owners_.size() == chunks_.size() * chunk_frames) {
            add_chunk();
        }
        owners_.push_back(nullptr);
        return static_cast<uint32_t>(owners_.size() - 1);
    }
    for (;;) {
        const uint32_t frame = hand_;
        hand_ = hand_ + 1 == capacity_ ? 0 : hand_ + 1;
        if (stays_[frame] == Stay::none) {
            return frame;
        }
        if (stays_[frame] != Stay::pinned) {
            stays_[frame] = static_cast<Stay>(static_cast<uint8_t>(stays_[frame]) - 1);
        }
    }
}

uint8_t* PageCache::insert(Slot& slot, Stay stay) {
    const uint32_t frame = take_frame();
    if (owners_[frame] != nullptr) {
        *owners_[frame] = 0;
    }
    owners_[frame] = &slot;
    slot = frame + 1;
    return page(slot, stay);
}

void PageCache::release(Slot& slot) {
    if (slot != 0) {
        owners_[slot - 1] = nullptr;
        stays_[slot - 1] = Stay::none;
        slot = 0;
    }
}

std::span<uint8_t> PageCache::read_buffer(size_t pages) {
    read_buffer_.resize(std::max(read_buffer_.size(), pages * BL_PAGE_BYTES));
    return std::span(read_buffer_).first(pages * BL_PAGE_BYTES);
}

}  // namespace backlog
