// How far what lies under a shrunk device may be cut.
#pragma once

#include <backlog/btrfs_damage.h>

#include <optional>
#include <string>
#include <vector>

namespace backlog::commands {

// Exact, so that it can be typed back, or given to a partition editor.
std::string exact_size(uint64_t bytes);

// A mapping, partition or image, and the least that it must keep.
struct Cut {
    const backlog_btrfs_layer* layer;
    uint64_t size;
    // If set, this is only about the part of the layer that begins here. Other partitions and a
    // copy of their table may follow it.
    std::optional<uint64_t> start;
};

// From the top down, which is the order to cut them in, for a device of which btrfs uses `size`.
std::vector<Cut> find_cuts(const backlog_btrfs_device& device, uint64_t size);

// The rest of a sentence, from the word "cut". There must be one.
std::string describe_cuts(const std::vector<Cut>& cuts);

}  // namespace backlog::commands
