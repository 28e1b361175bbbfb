// Runs the planning layer's measurements on a volume, and hands results across the C boundary.
#pragma once

#include "btrfs/api/handle.h"

#include <backlog/btrfs_space.hpp>

namespace backlog::btrfs {

// With raw sizes from the volume's chunks. `visitor` may be null.
Planned<backlog_space> measure_space(const Volume& volume, backlog_extent_visitor visitor = nullptr,
                                     void* context = nullptr);

inline void require_tree_feed(const Volume& volume) {
    require(volume.view().anchor.feed == Feed::trees,
            "an index of the kernel's runs knows only data; use the other feed for this");
}

// Runs make() at the C boundary, and gives the caller what its unique_ptr owns.
template <typename Result, typename Make>
backlog_status serve_result(backlog_btrfs* volume, Result** result, Make&& make) noexcept {
    return serve(volume, [&] {
        require(result != nullptr, "the place for the result is null");
        require_tree_feed(*volume);
        *result = make().release();
    });
}

}  // namespace backlog::btrfs
