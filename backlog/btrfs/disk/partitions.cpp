// Reformatting leaves btrfs's later superblocks behind, so they count only where libblkid finds
// nothing else.
#include "btrfs/disk/partitions.h"

#include "base/late_library.h"
#include "base/system.h"
#include "btrfs/disk/superblock.h"

#include <blkid/blkid.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <charconv>

#define BLKID(function) BACKLOG_LATE("libblkid.so.1", function)

namespace backlog::btrfs {
namespace {

using Probe = std::unique_ptr<blkid_struct_probe, decltype(&blkid_free_probe)>;

// Null if the window lies past the end of the file.
Probe open_probe(const Descriptor& file, const Window& window) {
    Probe probe(BLKID(blkid_new_probe)(), BLKID(blkid_free_probe));
    const auto end = static_cast<uint64_t>(std::max<off_t>(::lseek(file.get(), 0, SEEK_END), 0));
    if (!probe || window.offset >= end ||
        BLKID(blkid_probe_set_device)(
            probe.get(), file.get(), static_cast<blkid_loff_t>(window.offset),
            static_cast<blkid_loff_t>(std::min(window.length_max, end - window.offset))) != 0) {
        probe.reset();
    }
    return probe;
}

std::string type_of(const Descriptor& file, const Window& window) {
    const char* type = nullptr;
    if (const Probe probe = open_probe(file, window);
        probe && BLKID(blkid_do_fullprobe)(probe.get()) == 0 &&
        BLKID(blkid_probe_lookup_value)(probe.get(), "TYPE", &type, nullptr) == 0) {
        return type;
    }
    std::string block(superblock_bytes, '\0');
    const bool has_copy = std::ranges::any_of(superblock_offsets, [&](uint64_t position) {
        return position < window.length_max &&
               read_at(file, window.offset + position, block.data(), block.size()) == 0 &&
               has_superblock_magic(block) &&
               le64toh(load<RawSuperblock>(block).position) == position;
    });
    return has_copy ? "btrfs" : "";
}

// What btrfs may lie inside, and how to get at it.
std::string how_to_open(const std::string& type) {
    constexpr std::array<std::pair<Bytes, const char*>, 4> containers{{
        {"crypto_LUKS", "`cryptsetup open --readonly`"},
        {"LVM2_member", "`vgchange --activate y`"},
        {"linux_raid_member", "`mdadm --assemble --readonly`"},
        {"bcache", "bcache's tools"},
    }};
    const auto* found =
        std::ranges::find(containers, type, [](const auto& each) { return each.first; });
    return found != containers.end() ? found->second : "";
}

}  // namespace

Window Window::named(const std::string& name) {
    const size_t mark = name.rfind('@');
    uint64_t offset = 0;
    if (mark != std::string::npos && !path_exists(name) && path_exists(name.substr(0, mark))) {
        const auto [end, error] = std::from_chars(&name[mark + 1], &name[name.size()], offset);
        if (error == std::errc() && *end == '\0' && offset <= INT64_MAX / 2) {
            return {name.substr(0, mark), offset};
        }
    }
    return {name};
}

Contents::Contents(const Window& window) : whole(window) {
    constexpr uint64_t table_sector_bytes = 512;
    const Descriptor file = open_path(window.file, O_RDONLY | O_NOCTTY | O_NONBLOCK);
    type = type_of(file, window);
    // An image does not say how large the sectors of its disk were.
    for (const unsigned sector_bytes : {0U, 4096U}) {
        const Probe probe = window.offset == 0 && partitions.empty()
                                ? open_probe(file, window)
                                : Probe(nullptr, BLKID(blkid_free_probe));
        if (!probe || (sector_bytes != 0 &&
                       BLKID(blkid_probe_set_sectorsize)(probe.get(), sector_bytes) != 0)) {
            continue;
        }
        blkid_partlist list = BLKID(blkid_probe_get_partitions)(probe.get());
        for (int at = 0; list != nullptr && at < BLKID(blkid_partlist_numof_partitions)(list);
             ++at) {
            blkid_partition entry = BLKID(blkid_partlist_get_partition)(list, at);
            const Window part{window.file,
                              BLKID(blkid_partition_get_start)(entry) * table_sector_bytes,
                              BLKID(blkid_partition_get_size)(entry) * table_sector_bytes};
            if (BLKID(blkid_partition_is_extended)(entry) == 0) {
                partitions.push_back(
                    {BLKID(blkid_partition_get_partno)(entry), part, type_of(file, part)});
            }
        }
    }
}

Window Contents::choose() const {
    const auto count = std::ranges::count(partitions, "btrfs", &Partition::type);
    if (count == 1) {
        return std::ranges::find(partitions, "btrfs", &Partition::type)->window;
    }
    if (partitions.empty() && (type.empty() || type == "btrfs")) {
        return whole;
    }
    std::string found = partitions.empty() ? type : "";
    std::string tool = how_to_open(type);
    for (const Partition& partition : partitions) {
        if (count == 0 || partition.type == "btrfs") {
            found +=
                fmt::format("{}partition {} ({})", found.empty() ? "" : ", ", partition.number,
                            count > 0 ? fmt::format("{}@{}", whole.file, partition.window.offset)
                                      : (partition.type.empty() ? "unknown" : partition.type));
            tool = tool.empty() ? how_to_open(partition.type) : tool;
        }
    }
    if (count > 0) {
        throw DiskError(BACKLOG_INVALID,
                        fmt::format("{} has btrfs in several partitions; name one as it is written "
                                    "in brackets: {}",
                                    whole.file, found));
    }
    throw DiskError(
        BACKLOG_INVALID,
        fmt::format(
            "{} is not btrfs: it holds {}{}", whole.file, found,
            tool.empty()
                ? ""
                : fmt::format("; open that with {}, and name the device that appears", tool)));
}

}  // namespace backlog::btrfs
