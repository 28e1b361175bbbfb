// A speaker is this volume if the user says so, or the log gives its uuid or label, or its name is
// that of a device now, or scrub names the file that the index has at an address.
#include "commands/input/placing.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "commands/common/devices.h"
#include "commands/common/output.h"
#include "support/numbers.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

using Kind = Message::Kind;

// Scrub checks this much at a time. From Linux 6.4 its messages give the start of that stripe in
// place of the bad sector. Later kernels give the sector again, in the same words.
constexpr uint64_t scrub_stripe_bytes = 64 << 10;

// "dm-0" for "/dev/mapper/root".
std::string kernel_name(const std::string& path) {
    std::error_code ignored;
    return path.starts_with('/')
               ? std::filesystem::weakly_canonical(path, ignored).filename().string()
               : path;
}

// Where a device of the volume lies in something that a log names.
struct Footing {
    uint64_t devid;
    uint64_t offset;
    uint64_t length;
    bool is_top;  // btrfs would call the volume by this name.
};

struct LoggedRange : backlog_btrfs_range {
    bool is_repaired;
};

class LogPlacer {
public:
    LogPlacer(const RangeList& list, const Source& source, std::span<const StatedDevice> stated)
        : list_(list), volume_(source.is_btrfs() ? source.volume() : nullptr), stated_(stated) {
        if (volume_ == nullptr) {
            return;
        }
        summary_ = source.summary();
        const DeviceList devices(volume_);
        for (const backlog_btrfs_device& device : devices.all) {
            for (const backlog_btrfs_layer& layer : layers_of(device)) {
                footings_.emplace(layer.name, Footing{device.id, layer.offset, device.length,
                                                      &layer == device.layers});
            }
        }
        for (const StatedDevice& named : stated) {
            add_stated(named, devices.all);
        }
    }

    PlacedLog run() {
        std::set<std::string> others;
        // What was left out before the volume was mounted was not about it.
        const auto mount = list_.first_mounts.find(uuid_text(summary_.uuid));
        uint64_t first_line = mount != list_.first_mounts.end() ? mount->second : 0;
        for (const auto& [speaker, speech] : list_.messages) {
            if (!is_ours(speaker, speech.messages)) {
                others.insert(speaker.name.empty() ? "the file system " + speaker.uuid
                                                   : speaker.name);
                continue;
            }
            first_line = std::min(first_line, speech.first_line);
            std::ranges::for_each(speech.addresses, [&](uint64_t address) { add(address); });
            for (const LoggedMessage& logged : speech.messages) {
                const size_t before = ranges_.size();
                if (const std::string cause = place(speaker, logged.message); !cause.empty()) {
                    auto& [line, count] =
                        unplaced_.try_emplace(cause, logged.line, 0).first->second;
                    line = std::min(line, logged.line);
                    count += logged.count;
                }
                repaired_count_ += logged.message.is_repaired ? 1 : 0;
                for (LoggedRange& range : std::span(ranges_).subspan(before)) {
                    range.is_repaired = logged.message.is_repaired;
                }
            }
        }
        const auto suppressed = std::ranges::lower_bound(list_.suppressed_lines, first_line);
        suppressed_line_ = suppressed != list_.suppressed_lines.end() ? *suppressed : 0;
        join_repeats();
        report(others);
        return std::move(placed_);
    }

private:
    void add_stated(const StatedDevice& named, std::span<const backlog_btrfs_device> devices) {
        const auto device = std::ranges::find(devices, named.devid.value_or(devices[0].id),
                                              &backlog_btrfs_device::id);
        if (device == devices.end()) {
            refuse(fmt::format("--log-device: the volume has no device {}; its devids are {}",
                               *named.devid, list_devices(devices)));
        }
        // The image of a whole disk is what the block layer counted in.
        const uint64_t in_image = device->layer_count == 1 ? device->layers[0].offset : 0;
        if (named.devid || (devices.size() == 1 && !footings_.contains(named.name))) {
            footings_.erase(named.name);
            const uint64_t offset = in_image > 0 ? in_image : BACKLOG_BTRFS_UNKNOWN_OFFSET;
            footings_.emplace(named.name, Footing{device->id, named.devid ? named.offset : offset,
                                                  device->length, true});
        }
    }

    bool is_ours(const Speaker& speaker, std::span<const LoggedMessage> messages) {
        if (volume_ == nullptr ||
            std::ranges::count(stated_, speaker.name, &StatedDevice::name) > 0) {
            return true;
        }
        if (!speaker.uuid.empty() || speaker.name.empty()) {
            return speaker.uuid.empty() || speaker.uuid == uuid_text(summary_.uuid);
        }
        if (!speaker.label.empty() && speaker.label != summary_.label) {
            return false;
        }
        const auto [first, end] = footings_.equal_range(speaker.name);
        const bool has_name = std::any_of(
            first, end, [&](const auto& each) { return speaker.is_disk || each.second.is_top; });
        const auto any = [&](auto test) {
            return std::ranges::any_of(messages, [&](const LoggedMessage& logged) {
                return (this->*test)(logged.message);
            });
        };
        if (any(&LogPlacer::names_our_file) && !any(&LogPlacer::lies_elsewhere)) {
            return true;
        }
        const bool is_current = has_name && speaker.boot == list_.last_boot;
        if (any(&LogPlacer::lies_elsewhere)) {
            // Replacing a device moves physical addresses too, but leaves the files.
            const bool is_refuted =
                any(&LogPlacer::names_a_file) && !any(&LogPlacer::names_our_file);
            if (is_current && !is_refuted) {
                notice(fmt::format(
                    "the log gives physical addresses that {} does not have now; the answer is "
                    "wrong if it is from a boot in which another volume had that name",
                    speaker.name));
            }
            return is_current && !is_refuted;
        }
        if (has_name && !is_current && speaker.label.empty()) {
            notice(fmt::format(
                "taking {} to have been this volume's before the reboot too, as it is now",
                speaker.name));
        }
        return has_name;
    }

    [[nodiscard]] std::optional<backlog_btrfs_mapping> map(uint64_t logical) const {
        backlog_btrfs_mapping mapping{.size = sizeof mapping};
        return volume_ != nullptr &&
                       backlog_btrfs_map_address(volume_, logical, &mapping) == BACKLOG_OK
                   ? std::optional(mapping)
                   : std::nullopt;
    }

    [[nodiscard]] bool lies_elsewhere(const Message& message) const {
        const std::optional<backlog_btrfs_mapping> mapping =
            message.physical ? map(message.numbers[0]) : std::nullopt;
        return mapping && std::ranges::count(std::span(mapping->copies, mapping->copy_count),
                                             message.physical, &backlog_btrfs_range::start) == 0;
    }

    [[nodiscard]] bool names_a_file(const Message& message) const {
        return volume_ != nullptr && message.file && !message.text.empty();
    }

    [[nodiscard]] bool names_our_file(const Message& message) const {
        bool agrees = false;
        auto visit = [&](const backlog_btrfs_owner* owner) {
            if (owner->kind == BACKLOG_BTRFS_KIND_DATA && owner->inode == (*message.file)[1]) {
                for_each_path(volume_, owner->inode, spans(owner->holders),
                              BACKLOG_BTRFS_PATHS_ALL_NAMES, [&](auto, const char* path) {
                                  agrees = agrees || (path != nullptr && path == message.text);
                              });
            }
        };
        if (names_a_file(message)) {
            const backlog_btrfs_range range{BACKLOG_BTRFS_LOGICAL, message.numbers[0], 1};
            Callback callback(visit);
            callback.finish(
                backlog_btrfs_owners(volume_, &range, 1, 0, decltype(callback)::call, &callback));
        }
        return agrees;
    }

    void add(uint64_t start, uint64_t length = 1, uint64_t device = BACKLOG_BTRFS_LOGICAL) {
        ranges_.push_back({{device, start, std::min(length, UINT64_MAX - start)}, false});
    }

    // Drops each range that lies within another.
    void join_repeats() {
        std::ranges::sort(ranges_, {}, [](const LoggedRange& range) {
            return std::tuple(range.device, range.start, ~range.length);
        });
        std::vector<backlog_btrfs_range>& kept = placed_.ranges;
        for (const LoggedRange& next : ranges_) {
            if (kept.empty() || kept.back().device != next.device ||
                next.start + next.length > kept.back().start + kept.back().length) {
                kept.push_back({next.device, next.start, next.length});
                placed_.repaired.push_back(true);
            }
            placed_.repaired.back() = placed_.repaired.back() && next.is_repaired;
        }
    }

    // Each of these three returns why the message gives no range, or nothing.
    std::string place(const Speaker& speaker, const Message& message) {
        const auto [first, second, third] = message.numbers;
        switch (message.kind) {
        case Kind::scrubbed:
            if (const auto mapping = map(first);
                (first - (mapping ? mapping->chunk.start : 0)) % scrub_stripe_bytes == 0) {
                add(first, scrub_stripe_bytes);
                stripes_.insert(first);
                return "";
            }
            [[fallthrough]];
        case Kind::logical:
            add(first);
            return "";
        case Kind::span:
            add(first, second > first ? second - first : 1);
            return "";
        case Kind::row_sectors:
            return place_sectors(first + second * scrub_stripe_bytes, message.text);
        case Kind::relocated:
            return "no line before it says which block group was being relocated";
        case Kind::unplaced:
            return "it is cut short, or gives no address";
        default:
            break;
        }
        if (volume_ == nullptr) {
            return "SOURCE is not btrfs, and has no files or devices";
        }
        if (message.kind == Kind::on_devid) {
            if (std::ranges::count(DeviceList(volume_).all, second, &backlog_btrfs_device::id) ==
                0) {
                return fmt::format("the volume has no device {}", second);
            }
            add(first, 1, second);
            return "";
        }
        if (message.kind != Kind::file) {
            return place_on(message.device.empty() ? speaker.name : kernel_name(message.device),
                            message);
        }
        if ((summary_.conditions & BACKLOG_BTRFS_CONDITION_KERNEL_FED) != 0) {
            return "an index of the kernel's runs cannot find a file's data; leave out --feed "
                   "kernel";
        }
        const size_t before = ranges_.size();
        auto visit = [&](uint64_t logical) { add(logical); };
        Callback callback(visit);
        callback.finish(backlog_btrfs_find_failed_read(volume_, first, second, third,
                                                       decltype(callback)::call, &callback));
        has_vague_reads_ = has_vague_reads_ || ranges_.size() > before + 1;
        return ranges_.size() > before ? "" : "its file has no data there any more";
    }

    // `list` is as "0-3,8".
    std::string place_sectors(uint64_t stripe, const std::string& list) {
        const uint64_t sector_bytes = volume_ != nullptr ? summary_.sector_bytes : 4096;
        std::istringstream rest(list);
        for (uint64_t first = 0; rest >> first; rest.ignore()) {
            uint64_t last = first;
            if ((rest.peek() == '-' && !(rest.ignore() >> last)) || last < first ||
                last >= scrub_stripe_bytes / sector_bytes) {
                break;
            }
            add(stripe + first * sector_bytes, (last + 1 - first) * sector_bytes);
            if (rest.eof()) {
                return "";
            }
        }
        return "it is cut short, or gives no address";
    }

    std::string place_on(const std::string& name, const Message& message) {
        const auto [first, end] = footings_.equal_range(name);
        for (auto each = first; each != end; ++each) {
            const Footing& footing = each->second;
            const uint64_t offset = message.kind == Kind::on_member ? 0 : footing.offset;
            if (offset == BACKLOG_BTRFS_UNKNOWN_OFFSET) {
                return fmt::format(
                    "where the volume lies in {0} is not known, as under LUKS, LVM or md; if it "
                    "lies there in one piece, give --log-device {0}:{1}:OFFSET",
                    name, footing.devid);
            }
            if (message.numbers[0] >= offset && message.numbers[0] - offset < footing.length) {
                add(message.numbers[0] - offset, 1, footing.devid);
                return "";
            }
        }
        if (first == end) {
            return fmt::format(
                "which device {0} was is not known; give --log-device {0}:DEVID:OFFSET", name);
        }
        outside_.insert(name);
        return "";
    }

    void report(const std::set<std::string>& others) {
        std::vector<std::string> doubts;
        if (!others.empty()) {
            constexpr size_t named_max = 10;
            std::string names;
            for (auto name = others.begin();
                 name != others.end() && std::distance(others.begin(), name) < ptrdiff_t{named_max};
                 ++name) {
                names += fmt::format("{}{}", names.empty() ? "" : ", ", *name);
            }
            doubts.push_back(
                fmt::format("left out the messages about {}, since nothing shows that they are "
                            "about SOURCE; if the volume had such a name when they were logged, "
                            "give --log-device NAME",
                            names));
        }
        for (const std::string& name : outside_) {
            doubts.push_back(
                fmt::format("left out sectors of {} that lie outside the volume", name));
        }
        for (const auto& [cause, place] : unplaced_) {
            doubts.push_back(fmt::format(
                "the answer is incomplete: {} about damage cannot be placed, as line {} of {}: {}",
                counted(place.second, "line"), place.first, list_.name, cause));
        }
        const bool is_empty = placed_.ranges.empty() && list_.ranges.empty();
        for (size_t at = 0; at < doubts.size(); ++at) {
            if (is_empty && at + 1 == doubts.size()) {
                refuse(fmt::format("{} gives no address: {}", list_.name, doubts[at]));
            }
            notice(doubts[at]);
        }
        if (suppressed_line_ != 0) {
            notice(fmt::format(
                "the answer is incomplete: line {} of {} says that messages were suppressed; mend "
                "what is listed, and scrub again",
                suppressed_line_, list_.name));
        }
        if (has_vague_reads_) {
            notice(
                "a failed read of compressed data may be of either of two neighbouring extents, so "
                "both are listed");
        }
        if (repaired_count_ > 0) {
            notice(fmt::format(
                "btrfs says that it has repaired {} from another copy; a row that is marked so "
                "needs no restoring",
                counted(repaired_count_, "error")));
        }
        if (!stripes_.empty()) {
            notice(
                fmt::format("listing 64 KiB at {}, since many kernels log only the start of the "
                            "stripe that has the error; some of these files may be sound",
                            counted(stripes_.size(), "scrub error")));
        }
        placed_.is_incomplete = suppressed_line_ != 0 || !unplaced_.empty();
    }

    const RangeList& list_;
    backlog_btrfs* volume_;  // Null for the database of another host.
    std::span<const StatedDevice> stated_;
    backlog_btrfs_summary summary_{};
    std::multimap<std::string, Footing> footings_;

    std::vector<LoggedRange> ranges_;
    PlacedLog placed_;
    uint64_t suppressed_line_ = 0;
    std::set<uint64_t> stripes_;
    size_t repaired_count_ = 0;
    bool has_vague_reads_ = false;
    std::set<std::string> outside_;
    std::map<std::string, std::pair<uint64_t, uint64_t>> unplaced_;  // By cause: first line, count.
};

}  // namespace

StatedDevice::StatedDevice(std::string_view text) {
    text = support::trim(text);
    const size_t colon = text.find(':');
    name = kernel_name(std::string(text.substr(0, colon)));
    if (colon == std::string_view::npos) {
        return;
    }
    const size_t second = text.find(':', colon + 1);
    if (second == std::string_view::npos) {
        refuse(fmt::format("--log-device takes NAME or NAME:DEVID:OFFSET, not {}",
                           support::in_quotes(text)));
    }
    devid = support::parse_number(text.substr(colon + 1, second - colon - 1));
    offset = support::parse_number(text.substr(second + 1));
}

PlacedLog place_log(const RangeList& list, const Source& source,
                    std::span<const StatedDevice> stated) {
    return list.messages.empty() ? PlacedLog{} : LogPlacer(list, source, stated).run();
}

}  // namespace backlog::commands
