// sysfs counts in sectors of 512 bytes, whatever a disk's own are.
#include "btrfs/mount/block_layers.h"

#include "base/system.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <fstream>

namespace backlog::btrfs {
namespace {

constexpr uint64_t sysfs_sector_bytes = 512;
constexpr size_t layers_max = 256;

std::string read_attribute(const std::string& path) {
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
}

uint64_t read_number(const std::string& path) {
    return std::strtoull(read_attribute(path).c_str(), nullptr, 10);
}

// Empty unless `path` is a block device that sysfs has.
std::string sysfs_folder(const std::string& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 && S_ISBLK(status.st_mode)
               ? real_path(fmt::format("/sys/dev/block/{}:{}", major(status.st_rdev),
                                       minor(status.st_rdev)))
               : "";
}

const char* kind_of_mapping(const std::string& folder) {
    const std::string uuid = read_attribute(folder + "/dm/uuid");
    if (uuid.starts_with("CRYPT-") || uuid.starts_with("LVM-")) {
        return uuid.starts_with("LVM-") ? "LVM" : "LUKS";
    }
    return path_exists(folder + "/md") ? "md" : "mapped";
}

void add_path(const std::string& path, std::optional<uint64_t> offset,
              std::vector<BlockLayer>& layers);

void add_device(const std::string& folder, std::optional<uint64_t> offset,
                std::vector<BlockLayer>& layers) {
    // Returns the offset in the next layer.
    const auto add = [&](const char* kind, uint64_t start = 0) {
        layers.push_back({folder.substr(folder.rfind('/') + 1), kind,
                          read_number(folder + "/size") * sysfs_sector_bytes, offset, start});
        return offset ? std::optional(*offset + start) : std::nullopt;
    };
    if (layers.size() >= layers_max) {
        return;
    }
    if (path_exists(folder + "/partition")) {
        add_device(parent_path(folder),
                   add("partition", read_number(folder + "/start") * sysfs_sector_bytes), layers);
    } else if (path_exists(folder + "/loop")) {
        add_path(read_attribute(folder + "/loop/backing_file"),
                 add("loop", read_number(folder + "/loop/offset")), layers);
    } else {
        const std::vector<std::string> lower = list_directory(folder + "/slaves");
        add(lower.empty() ? nullptr : kind_of_mapping(folder));
        for (const std::string& name : lower) {
            add_device(real_path(fmt::format("{}/slaves/{}", folder, name)), std::nullopt, layers);
        }
    }
}

void add_path(const std::string& path, std::optional<uint64_t> offset,
              std::vector<BlockLayer>& layers) {
    struct stat status {};
    if (const std::string folder = sysfs_folder(path); !folder.empty()) {
        add_device(folder, offset, layers);
    } else if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
        layers.push_back({real_path(path), nullptr, static_cast<uint64_t>(status.st_size), offset});
    }
}

}  // namespace

std::vector<BlockLayer> list_layers(const std::string& path, uint64_t offset) {
    std::vector<BlockLayer> layers;
    const std::string partition = offset > 0 ? find_partition_node(path, offset) : "";
    add_path(partition.empty() ? path : partition, partition.empty() ? offset : 0, layers);
    return layers;
}

std::string find_partition_node(const std::string& disk, uint64_t offset) {
    const std::string folder = sysfs_folder(disk);
    for (const std::string& name : list_directory(folder)) {
        const std::string inner = fmt::format("{}/{}", folder, name);
        if (path_exists(inner + "/partition") &&
            read_number(inner + "/start") * sysfs_sector_bytes == offset &&
            sysfs_folder("/dev/" + name) == inner) {
            return "/dev/" + name;
        }
    }
    return "";
}

}  // namespace backlog::btrfs
