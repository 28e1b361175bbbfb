// What a device lies on, as sysfs tells it: a partition on its disk, a loop device on its file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace backlog::btrfs {

struct BlockLayer {
    std::string name;  // The kernel's, such as "sda2", or the path of a file.
    const char* kind;  // "partition", "LUKS" and so on. Null for a disk or a file.
    uint64_t length = 0;
    // Where the volume's first byte lies in it. Device-mapper and md do not say in sysfs.
    std::optional<uint64_t> offset;
    uint64_t start = 0;  // Where a partition or a loop device begins in the next layer.
};

// The device or file at `path`, in which the volume begins at `offset`, and then all below it.
std::vector<BlockLayer> list_layers(const std::string& path, uint64_t offset);

// The node of the partition that starts there, or an empty path.
std::string find_partition_node(const std::string& disk, uint64_t offset);

}  // namespace backlog::btrfs
