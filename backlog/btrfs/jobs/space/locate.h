// Works out which subvolume a user's path lies in, and where. The path need not exist any more.
#pragma once

#include "btrfs/view/volume.h"

namespace backlog::btrfs {

struct Location {
    uint32_t holder = 0;
    std::string path;            // Within the subvolume.
    std::optional<Entry> entry;  // What the index has there.
    bool too_new = false;        // A mount shows something there that the index lacks.
};

// Takes a path in a mount of the volume, or else one from the top level. Throws if the volume is
// mounted and the path can only mean another file system.
Location locate(Volume& volume, const std::string& name);

}  // namespace backlog::btrfs
