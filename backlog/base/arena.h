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
        while (filling_ < slabs_.size() &&
               bytes.size() > slabs_[filling_].get_deleter().bytes - used_bytes_) {
            ++filling_;
            used_bytes_ = 0;
        }
        if (filling_ == slabs_.size()) {
            // Most refreshes need only the first, and should not pay to have a huge page zeroed.
            slabs_.push_back(slabs_.empty() ? map_pages(std::max(first_slab_bytes, bytes.size()))
                                            : map_huge_pages(bytes.size()));
        }
        char* const at = reinterpret_cast<char*>(slabs_[filling_].get()) + used_bytes_;
        used_bytes_ += bytes.copy(at, bytes.size());
        return {at, bytes.size()};
    }

    // Forgets the copies, and keeps their memory for the next.
    void clear() { filling_ = used_bytes_ = 0; }

private:
    static constexpr size_t first_slab_bytes = 512 << 10;

    std::vector<Mapping> slabs_;
    size_t filling_ = 0;
    size_t used_bytes_ = 0;  // Of that slab.
};

}  // namespace backlog::btrfs
