// Keeps copies of many small byte strings, and frees them together.
#pragma once

#include "btrfs/support/bytes.h"
#include "btrfs/support/huge_pages.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace backlog::btrfs {

class Arena {
public:
    [[nodiscard]] Bytes copy(Bytes bytes) {
        if (slabs_.empty() || bytes.size() > slab_bytes_ - used_bytes_) {
            // Most refreshes need only the first.
            slab_bytes_ =
                std::max(slabs_.empty() ? first_slab_bytes : huge_page_bytes, bytes.size());
            slabs_.push_back(Slab(static_cast<char*>(allocate_huge(slab_bytes_))));
            used_bytes_ = 0;
        }
        char* const at = slabs_.back().get() + used_bytes_;
        used_bytes_ += bytes.copy(at, bytes.size());
        return {at, bytes.size()};
    }

private:
    using Slab = std::unique_ptr<char, FreeMemory>;

    static constexpr size_t first_slab_bytes = 512 << 10;

    std::vector<Slab> slabs_;
    size_t slab_bytes_ = 0;
    size_t used_bytes_ = 0;
};

}  // namespace backlog::btrfs
