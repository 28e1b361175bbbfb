// Runs the planning layer's measurements on a volume.
#pragma once

#include "btrfs/view/handle.h"

#include <backlog/btrfs_space.hpp>

namespace backlog::btrfs {

// With raw sizes from the volume's chunks. `visitor` may be null.
Planned<backlog_space> measure_space(const Volume& volume, backlog_extent_visitor visitor = nullptr,
                                     void* context = nullptr);

}  // namespace backlog::btrfs
