// The bad-sector lists that `damage` is given, and how each maps onto a device of the volume.
#pragma once

#include <backlog/btrfs_damage.h>

#include "commands/common/command.h"
#include "commands/input/bad_list.h"

namespace backlog::commands {

// One list, and what the options say about the device that it describes.
struct Scan {
    BadList list;
    std::optional<uint64_t> devid;
    std::optional<uint64_t> partition_offset;
};

// Reads the lists. It needs no volume, so that a mistake shows before a long indexing.
std::vector<Scan> read_scans(const Arguments& arguments);

struct PlacedScans {
    std::vector<backlog_btrfs_range> bad;  // As offsets into devices.
    bool partial = false;  // A mapfile leaves some of its device out, so more may be bad.
};

// Refuses a list that does not fit its device.
PlacedScans place_scans(std::span<const Scan> scans, std::span<const backlog_btrfs_device> devices);

}  // namespace backlog::commands
