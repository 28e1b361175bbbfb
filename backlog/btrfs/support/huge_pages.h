// An allocator for large tables that are searched at random. With small pages, faulting them in and
// missing the TLB would cost more than the work on them.
#pragma once

#include <sys/mman.h>
#include <cstdlib>
#include <new>

namespace backlog::btrfs {

inline constexpr size_t huge_page_bytes = 2 << 20;

// What it returns goes to std::free(). Small sizes get small pages.
[[nodiscard]] inline void* allocate_huge(size_t bytes) {
    const bool huge = bytes >= huge_page_bytes / 2;
    const size_t rounded = (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
    void* const memory = huge ? std::aligned_alloc(huge_page_bytes, rounded) : std::malloc(bytes);
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    if (huge) {
        ::madvise(memory, rounded, MADV_HUGEPAGE);
    }
    return memory;
}

template <typename Item>
struct HugeAllocator {
    using value_type = Item;

    HugeAllocator() = default;
    template <typename Other>
    HugeAllocator(const HugeAllocator<Other>& /*other*/) {}

    Item* allocate(size_t count) { return static_cast<Item*>(allocate_huge(count * sizeof(Item))); }
    void deallocate(Item* items, size_t /*count*/) { std::free(items); }

    bool operator==(const HugeAllocator&) const = default;
};

}  // namespace backlog::btrfs
