// Memory straight from the kernel. Freeing it gives it back, where the heap would keep it.
#pragma once

#include <sys/mman.h>
#include <cstdint>
#include <memory>
#include <new>

namespace backlog {

inline constexpr size_t huge_page_bytes = 2 << 20;

struct Unmap {
    size_t bytes;
    void operator()(void* memory) const { ::munmap(memory, bytes); }
};
using Mapping = std::unique_ptr<uint8_t, Unmap>;

[[nodiscard]] inline Mapping map_pages(size_t bytes) {
    void* mapped =
        ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return {static_cast<uint8_t*>(mapped), {bytes}};
}

constexpr size_t in_whole_huge_pages(size_t bytes) {
    return (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
}

// For memory that is searched at random, which small pages would slow with faults and TLB misses.
// Maps in_whole_huge_pages(bytes).
[[nodiscard]] inline Mapping map_huge_pages(size_t bytes) {
    bytes = in_whole_huge_pages(bytes);
    // The kernel aligns only to small pages, so one more is mapped, and both ends are cut off.
    uint8_t* const mapped = map_pages(bytes + huge_page_bytes).release();
    const size_t before = -reinterpret_cast<uintptr_t>(mapped) % huge_page_bytes;
    if (before > 0) {
        ::munmap(mapped, before);
    }
    ::munmap(mapped + before + bytes, huge_page_bytes - before);
    ::madvise(mapped + before, bytes, MADV_HUGEPAGE);
    return {mapped + before, {bytes}};
}

}  // namespace backlog
