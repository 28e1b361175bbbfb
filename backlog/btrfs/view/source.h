// Tells what a path is: part of a mounted volume, a device or image, or a database.
#pragma once

#include "btrfs/mount/mount.h"

#include <backlog/btrfs.h>

namespace backlog::btrfs {

struct Source {
    backlog_btrfs_source kind{};
    std::optional<Mount> mount;  // If it is mounted.
};

// A database or an image is taken for itself, even where it lies on a mounted btrfs.
[[nodiscard]] Source identify(const std::string& path);

}  // namespace backlog::btrfs
