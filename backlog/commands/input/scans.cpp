// A list does not say which device it is of, where the partition starts, or what its unit is. A
// wrong guess would name the wrong files, so whatever contradicts the options is refused.
#include "commands/input/scans.h"

#include <fmt/core.h>

#include <algorithm>

#include "commands/common/devices.h"
#include "commands/common/output.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

using Devices = std::span<const backlog_btrfs_device>;
using support::human_size;

constexpr uint64_t default_block_bytes = 1024;
// btrfs records a device's length rounded down to its sector size, which is at most this.
constexpr uint64_t length_slack_bytes = 65536;

// The option's value for list `number` of `count`: given once for all, or once for each.
std::optional<uint64_t> value_for(const Arguments& arguments, std::string_view option,
                                  size_t number, size_t count) {
    const std::vector<std::string>& values = arguments.values(option);
    if (values.size() <= 1) {
        return arguments.number(option);
    }
    if (values.size() != count) {
        refuse(fmt::format("{} is given {} times for {}; give it once, or once for each list",
                           option, values.size(), counted(count, "list")));
    }
    if (arguments.has("--ddrescue") && arguments.has("--badblocks")) {
        refuse(
            fmt::format("a repeated {} needs lists of one kind; `ddrescuelog --create-mapfile=-+` "
                        "turns block numbers into a mapfile",
                        option));
    }
    Arguments one;
    one.options[std::string(option)] = {values[number]};
    return one.number(option);
}

const backlog_btrfs_device& device_for(const Scan& scan, Devices devices, bool only_scan) {
    if (scan.devid) {
        const auto named = std::ranges::find(devices, *scan.devid, &backlog_btrfs_device::id);
        if (named == devices.end()) {
            refuse(fmt::format("--devid: the volume has no device {}; its devids are {}",
                               *scan.devid, list_devices(devices)));
        }
        return *named;
    }
    if (devices.size() == 1) {
        return devices[0];
    }
    const auto source = std::ranges::find_if(devices, [](const backlog_btrfs_device& device) {
        return (device.flags & BACKLOG_BTRFS_DEVICE_SOURCE) != 0;
    });
    if (source == devices.end() || !only_scan) {
        refuse(fmt::format("say with --devid which device {} describes; the volume's are {}",
                           scan.list.name, list_devices(devices)));
    }
    notice(fmt::format("taking {} to describe device {} ({}); --devid names another",
                       scan.list.name, source->id, source->path));
    return *source;
}

[[noreturn]] void refuse_mapping(const Scan& scan, const backlog_btrfs_device& device,
                                 const backlog_btrfs_layer& mapping) {
    refuse(fmt::format(
        "device {} is in {} ({}), which has a header of its own and may lie in pieces, so {} "
        "cannot be placed; scan "
        "/dev/{} itself. If it lies in one piece, as `dmsetup table` or `mdadm --examine` shows, "
        "--partition-offset is the partition's start plus the offset of its data",
        device.id, mapping.name, mapping.kind, scan.list.name, mapping.name));
}

// Where the device begins in what was scanned. A mapfile's length shows which layer that was.
uint64_t offset_for(const Scan& scan, const backlog_btrfs_device& device) {
    const backlog_btrfs_layer* mapping = find_mapping(device);
    if (scan.partition_offset) {
        // Below a mapping, the start of a partition is where its header lies.
        for (const backlog_btrfs_layer& layer : layers_of(device)) {
            const bool is_all_of_it = scan.list.scanned && scan.list.end == layer.length &&
                                      layer.length != device.real_length;
            if (layer.offset == BACKLOG_BTRFS_UNKNOWN_OFFSET &&
                (scan.partition_offset == 0 ? is_all_of_it
                                            : scan.partition_offset == layer.start)) {
                refuse_mapping(scan, device, *mapping);
            }
        }
        return *scan.partition_offset;
    }
    if (scan.list.scanned && scan.list.end == device.real_length) {
        return 0;
    }
    for (const backlog_btrfs_layer& layer : layers_of(device)) {
        // A whole disk that is SOURCE is what was scanned, however far that has got.
        if ((scan.list.scanned && scan.list.end == layer.length) ||
            (&layer == device.layers && layer.offset > 0)) {
            if (layer.offset == BACKLOG_BTRFS_UNKNOWN_OFFSET) {
                refuse_mapping(scan, device, *mapping);
            }
            if (layer.offset > 0) {
                notice(fmt::format(
                    "taking {} to describe all of {}, where the volume starts at byte {}",
                    scan.list.name, layer.name, layer.offset));
            }
            return layer.offset;
        }
    }
    if (mapping != nullptr && scan.list.end > device.real_length) {
        refuse_mapping(scan, device, *mapping);
    }
    if (mapping != nullptr) {
        notice(fmt::format("taking {} to describe {} ({}), and not a disk below it", scan.list.name,
                           mapping->name, mapping->kind));
    }
    return 0;
}

// Returns false if a mapfile says nothing of some of the device.
bool check_fit(const Scan& scan, const backlog_btrfs_device& device, uint64_t offset) {
    const BadList& list = scan.list;
    const uint64_t length = std::max(device.length, device.real_length);
    const uint64_t slack = device.real_length < device.length ? length_slack_bytes - 1 : 0;
    if (offset == 0 && list.end > length + slack) {
        refuse(fmt::format(
            "{}: the list reaches byte {}, past the end of device {}, which has {} bytes; if it "
            "is of a whole disk give --partition-offset, or else check {}",
            list.end_place, list.end, device.id, length,
            list.scanned ? "--devid" : "--block-size and --devid"));
    }
    if (!list.scanned) {
        return true;
    }
    if (offset > 0 && offset >= list.end) {
        refuse(fmt::format("the partition starts at byte {}, but {} ends at byte {}", offset,
                           list.name, list.end));
    }
    const uint64_t low = std::max(list.scanned->start, offset) - offset;
    const uint64_t high = std::min(list.end - offset, device.length);
    const uint64_t covered = high - std::min(low, high);
    if (covered < device.length) {
        notice(
            fmt::format("the answer is incomplete: {} says nothing of {} of device {}, which is "
                        "taken to be good",
                        list.name, human_size(device.length - covered), device.id));
    }
    if (list.unfinished_bytes > 0) {
        notice(fmt::format("ddrescue has not finished with {} of {}, which counts as bad for now",
                           human_size(list.unfinished_bytes), list.name));
    }
    return covered == device.length;
}

}  // namespace

std::vector<Scan> read_scans(const Arguments& arguments) {
    std::vector<std::string> paths = arguments.values("--ddrescue");
    const size_t mapfiles = paths.size();
    const std::vector<std::string>& badblocks = arguments.values("--badblocks");
    paths.insert(paths.end(), badblocks.begin(), badblocks.end());
    if (std::ranges::count(paths, "-") > 1) {
        refuse("only one list can come from standard input");
    }
    if (badblocks.empty() && arguments.has("--block-size")) {
        refuse("--block-size is only for --badblocks; a mapfile counts bytes");
    }
    std::vector<Scan> scans;
    for (size_t number = 0; number < paths.size(); ++number) {
        const auto option = [&](std::string_view name) {
            return value_for(arguments, name, number, paths.size());
        };
        Scan scan{.devid = option("--devid"), .partition_offset = option("--partition-offset")};
        const std::optional<uint64_t> block_bytes = option("--block-size");
        if (block_bytes == 0) {
            refuse("--block-size is 0; give the -b that badblocks was run with");
        }
        if (scan.partition_offset.value_or(0) % 512 != 0) {
            refuse("--partition-offset counts bytes: multiply fdisk's start by its sector size");
        }
        support::LineReader reader(support::open_bytes(paths[number], stop_if_cancelled),
                                   paths[number]);
        scan.list = number < mapfiles
                        ? read_mapfile(reader)
                        : read_badblocks(reader, block_bytes.value_or(default_block_bytes));
        if (number >= mapfiles && !block_bytes && !scan.list.ranges.empty()) {
            notice(fmt::format("taking {} to count blocks of {} bytes; --block-size says otherwise",
                               scan.list.name, default_block_bytes));
        }
        scans.push_back(std::move(scan));
    }
    return scans;
}

PlacedScans place_scans(std::span<const Scan> scans, Devices devices) {
    // A forgotten --devid would put two mirrors' bad sectors on one, and call them recoverable.
    const auto on_first = [&](const Scan& scan) { return scan.devid == scans[0].devid; };
    if (scans.size() > 1 && devices.size() > 1 && scans[0].devid &&
        std::ranges::all_of(scans, on_first)) {
        notice(
            fmt::format("taking all {} lists to describe device {}; if they are of several, give "
                        "--devid once for each",
                        scans.size(), *scans[0].devid));
    }
    PlacedScans placed;
    for (const Scan& scan : scans) {
        const backlog_btrfs_device& device = device_for(scan, devices, scans.size() == 1);
        const uint64_t offset = offset_for(scan, device);
        placed.partial |= !check_fit(scan, device, offset);
        uint64_t outside_bytes = 0;
        for (const auto& [start, length] : scan.list.ranges) {
            const auto within = [&](uint64_t at) {
                return std::min(std::max(at, offset) - offset, device.length);
            };
            const uint64_t inside_bytes = within(start + length) - within(start);
            outside_bytes += length - inside_bytes;
            if (inside_bytes > 0) {
                placed.bad.push_back({device.id, within(start), inside_bytes});
            }
        }
        if (outside_bytes > 0) {
            notice(fmt::format("{} of what {} lists lies outside the volume, and is left out",
                               human_size(outside_bytes), scan.list.name));
        }
    }
    return placed;
}

}  // namespace backlog::commands
