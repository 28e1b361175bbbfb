// Where a volume's database lives unless the caller says.
#pragma once

#include "base/reporter.h"
#include "btrfs/catalog/state.h"
#include "btrfs/disk/device_set.h"
#include "btrfs/feed/directory.h"

namespace backlog::btrfs {

// backref-query/<uuid>, or <uuid>.kernel, in the user's cache directory.
[[nodiscard]] std::string default_database_path(const Uuid& uuid, Feed feed);

// Opens or creates that directory. If it lies on the volume itself, and the volume is fragile or
// is to be spared, gives a temporary copy of it in its place.
[[nodiscard]] DatabaseDirectory default_database(const DeviceSet& devices, Feed feed,
                                                 bool spare_volume, const Reporter& reporter);

}  // namespace backlog::btrfs
