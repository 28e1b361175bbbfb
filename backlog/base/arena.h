// Keeps copies of many small byte strings, and frees them together.
#pragma once

#include "base/bytes.h"
#include "base/mapping.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace backlog::btrfs {

class Arena {
public:
    [[nodiscard]] Bytes copy(Bytes bytes) {
        if (slabs_.empty() || bytes.size() > slabs_.back().get_deleter().bytes - used_bytes_) {
            // Most refreshes need only the first, and should not pay to have a huge page zeroed.
            slabs_.push_back(slabs_.empty() ? map_pages(std::max(first_slab_bytes, bytes.size()))
                                            : map_huge_pages(bytes.size()));
            used_bytes_ = 0;
        }
        char* const at = reinterpret_cast<char*>(slabs_.back().get()) + used_bytes_;
        used_bytes_ += bytes.copy(at, bytes.size());
        return {at, bytes.size()};
    }

private:
    static constexpr size_t first_slab_bytes = 512 << 10;

    std::vector<Mapping> slabs_;
    size_t used_bytes_ = 0;
};

}  // namespace backlog::btrfs
