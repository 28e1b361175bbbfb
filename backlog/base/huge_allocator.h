// An allocator that gives large tables huge pages, and leaves small ones on the heap.
#pragma once

#include "base/mapping.h"

#include <vector>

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

template <typename Item>
using HugeVector = std::vector<Item, HugeAllocator<Item>>;

// A huge page has left the processor's cache before it is filled, and not every machine foresees
// that the next lines will be written.
template <typename Item>
[[gnu::always_inline]] inline void append(HugeVector<Item>& items, const Item& item) {
    constexpr size_t ahead = 1024 / sizeof(Item);
    __builtin_prefetch(items.data() + std::min(items.size() + ahead, items.capacity()), 1);
    items.push_back(item);
}

}  // namespace backlog::btrfs
