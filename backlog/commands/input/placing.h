// Turns a log's messages into ranges of a volume. An address means nothing on another volume, so a
// message counts only once it is known to be about this one.
#pragma once

#include "commands/common/source.h"
#include "commands/input/range_list.h"

namespace backlog::commands {

inline constexpr Option log_device_option{
    "--log-device", "NAME[:DEVID:OFFSET]",
    "The log's name for a device of SOURCE, where that cannot be told. For a whole disk, add which "
    "device lies in it, and from which byte. May be repeated.",
    true};

struct StatedDevice {
    explicit StatedDevice(std::string_view text);

    std::string name;
    std::optional<uint64_t> devid;
    uint64_t offset = 0;
};

struct PlacedLog {
    std::vector<backlog_btrfs_range> ranges;  // Each once.
    std::vector<bool> repaired;  // For each: all that the log says of it is that btrfs mended it.
    bool is_incomplete = false;
};

// Tells the user of all that it leaves out. Throws if that is everything.
PlacedLog place_log(const RangeList& list, const Source& source,
                    std::span<const StatedDevice> stated);

}  // namespace backlog::commands
