// An allocator that gives large hash tables huge pages, and leaves small ones on the heap.
#pragma once

#include "base/mapping.h"

namespace backlog::btrfs {

template <typename Item>
class HugeAllocator {
public:
    using value_type = Item;

    HugeAllocator() = default;
    template <typename Other>
    HugeAllocator(const HugeAllocator<Other>& /*other*/) {}

    Item* allocate(size_t count) {
        return is_large(count)
                   ? reinterpret_cast<Item*>(map_huge_pages(count * sizeof(Item)).release())
                   : std::allocator<Item>().allocate(count);
    }
    void deallocate(Item* items, size_t count) {
        if (is_large(count)) {
            Unmap{in_whole_huge_pages(count * sizeof(Item))}(items);
        } else {
            std::allocator<Item>().deallocate(items, count);
        }
    }
    bool operator==(const HugeAllocator&) const = default;

private:
    static bool is_large(size_t count) { return count * sizeof(Item) >= huge_page_bytes / 2; }
};

}  // namespace backlog::btrfs
