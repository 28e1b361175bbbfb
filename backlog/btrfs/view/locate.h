// Works out which subvolume a user's path lies in, and where. The path need not exist any more.
#pragma once

#include "btrfs/view/volume.h"

namespace backlog::btrfs {

struct Location {
    uint32_t holder = 0;
    std::string path;            // Within the subvolume.
    std::optional<Entry> entry;  // What the index has there.
    bool too_new = false;        // A mount shows something there that the index lacks.
    std::string whole;           // The path from the top level.
};

// Takes a path in a mount of the volume, or else one from the top level. Throws if the volume is
// mounted and the path can only mean another file system.
Location locate(Volume& volume, const std::string& name);

// Where the volume's source lies, if that is below its mount point.
std::optional<Location> locate_source(Volume& volume);

}  // namespace backlog::btrfs
