// Verified pages of runs, within a budget. It serves one thread, so a hit takes no lock.
//
// There is no hash table either. Each reader has a slot for each page of its run, holding the frame
// that the page is in; evicting a frame clears its slot. Eviction is by the clock algorithm.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/core.h"
#include "base/mapping.h"

namespace backlog {

class PageCache {
public:
    // A frame's number plus one, or 0 for a page that is not cached.
    using Slot = uint32_t;

    explicit PageCache(uint64_t budget_bytes);

    // `slot` must not be 0. The page stays valid until the next insert().
    const uint8_t* page(Slot slot) {
        const uint32_t frame = slot - 1;
        used_lately_[frame] = 1;
        return memory(frame);
    }

    // The same, but it does not count as a use.
    const uint8_t* peek(Slot slot) { return memory(slot - 1); }

    // Copies the page in and sets `slot`, which must stay where it is until release().
    void insert(Slot& slot, const uint8_t* page);
    void release(Slot slot);

    [[nodiscard]] uint32_t capacity_pages() const { return capacity_; }

    // Where readers put pages before they are verified.
    std::span<uint8_t> read_buffer(size_t pages);

private:
    // Memory comes as it is needed, in pieces the size of a huge page.
    static constexpr uint32_t chunk_frames = huge_page_bytes / BL_PAGE_BYTES;

    uint8_t* memory(uint32_t frame) {
        return chunks_[frame / chunk_frames].get() + size_t{frame % chunk_frames} * BL_PAGE_BYTES;
    }
    uint32_t take_frame();
    void add_chunk();

    uint32_t capacity_;
    uint32_t hand_ = 0;
    std::vector<Mapping> chunks_;
    std::vector<Slot*> owners_;
    std::vector<uint8_t> used_lately_;
    std::vector<uint8_t> read_buffer_;
};

}  // namespace backlog
