// Verified pages of runs, within a budget. It serves one thread, so a hit takes no lock.
//
// There is no hash table either. Each reader has a slot for each page of its run, holding the frame
// that the page is in; evicting a frame clears its slot. Eviction is by the clock algorithm.
// Outlines and the young runs' filter live in frames too, so one budget covers them all.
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

    // How many turns of the clock a frame outlasts without a use. At most half may be pinned.
    enum class Stay : uint8_t { none = 0, brief = 1, lasting = 200, pinned = UINT8_MAX };

    // `slot` must not be 0. The page stays valid until the next insert().
    uint8_t* page(Slot slot, Stay stay = Stay::brief) {
        const uint32_t frame = slot - 1;
        stays_[frame] = stay;
        return memory(frame);
    }

    // The same, but it does not count as a use.
    const uint8_t* peek(Slot slot) { return memory(slot - 1); }

    // Returns a frame to fill, and sets `slot`, which must stay where it is until release().
    uint8_t* insert(Slot& slot, Stay stay = Stay::none);
    // Clears the slot, which may be 0 already.
    void release(Slot& slot);

    [[nodiscard]] uint32_t capacity_pages() const { return capacity_; }

    // Where readers put several pages that they read at once.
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
    std::vector<Stay> stays_;
    std::vector<uint8_t> read_buffer_;
};

}  // namespace backlog
