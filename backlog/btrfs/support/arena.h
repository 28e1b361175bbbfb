// Keeps copies of many small byte strings, and frees them together. Faulting in small pages would
// cost more than filling them, so it asks for huge ones.
#pragma once

#include "btrfs/support/bytes.h"

#include <sys/mman.h>
#include <cassert>
#include <cstdlib>
#include <memory>
#include <vector>

namespace backlog::btrfs {

class Arena {
public:
    static constexpr size_t slab_bytes = 2 << 20;

    [[nodiscard]] Bytes copy(Bytes bytes) {
        assert(bytes.size() <= slab_bytes);
        if (slabs_.empty() || bytes.size() > slab_bytes - used_bytes_) {
            Slab slab(static_cast<char*>(std::aligned_alloc(slab_bytes, slab_bytes)));
            if (!slab) {
                throw std::bad_alloc();
            }
            // Most refreshes touch only a little of the first.
            if (!slabs_.empty()) {
                ::madvise(slab.get(), slab_bytes, MADV_HUGEPAGE);
            }
            slabs_.push_back(std::move(slab));
            used_bytes_ = 0;
        }
        char* const at = slabs_.back().get() + used_bytes_;
        used_bytes_ += bytes.copy(at, bytes.size());
        return {at, bytes.size()};
    }

private:
    using Slab = std::unique_ptr<char, FreeMemory>;

    std::vector<Slab> slabs_;
    size_t used_bytes_ = 0;
};

}  // namespace backlog::btrfs
