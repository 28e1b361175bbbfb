// `damage`: from lists of bad sectors to the files that are hit, and whether a good copy remains.
#include <backlog/btrfs_scan.h>
#include <fmt/core.h>
#include <backlog/plan.hpp>

#include "commands/common/command.h"
#include "commands/common/devices.h"
#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/input/scans.h"
#include "commands/rows/loss_rows.h"
#include "support/numbers.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

void tell_of_faults(const DeviceList& devices, bool listing_missing) {
    const char* hint = listing_missing ? "" : "; --missing lists what lay there";
    for (const backlog_btrfs_device& device : devices.all) {
        if ((device.flags & BACKLOG_BTRFS_DEVICE_MISSING) != 0) {
            notice(fmt::format("no copy on device {} counts as good, unless --device names it{}",
                               device.id, hint));
        } else if ((device.flags & BACKLOG_BTRFS_DEVICE_OUTDATED) != 0) {
            notice(
                fmt::format("device {} ({}) has missed commits, so only a checksum shows a copy on "
                            "it to be good",
                            device.id, device.path));
        } else if ((device.flags & BACKLOG_BTRFS_DEVICE_SHORT) != 0) {
            notice(fmt::format("no copy past the end of {} counts as good{}", device.path, hint));
        }
    }
}

// Prints the library's hits and losses, and counts the hits.
class Report {
public:
    Report(backlog_btrfs* volume, const Arguments& arguments, bool partial_scan)
        : format_(arguments.format()),
          rows_(volume,
                {.format = format_,
                 .all_names = arguments.has("--all-names") || !arguments.operands.empty(),
                 .expand = arguments.has("--expand"),
                 .physical = true,
                 .mark = "recoverable"},
                partial_scan) {}

    void operator()(const backlog_btrfs_hit* hit) {
        rows_.write(*hit->owner,
                    {.recoverable = hit->unchecked != 0 ? Value(nullptr) : hit->recoverable != 0});
        any_hit_ = true;
        any_lost_ |= hit->recoverable == 0;
        any_content_ |= (hit->owner->flags & BACKLOG_PREALLOCATED) == 0;
        any_unchecked_ |= hit->unchecked != 0;
    }
    void operator()(const backlog_btrfs_loss* loss) {
        rows_.write(*loss);
        lost_checksums_ |= holds_checksums(*loss);
    }

    // `all_good` says why no sector is bad, if none is.
    Exit finish(std::string_view all_good) {
        rows_.finish();
        if (lost_checksums_) {
            notice(
                "data whose checksums are lost is intact, but reads fail unless the volume is "
                "mounted with ro,rescue=ignoredatacsums; 'owners' on those addresses names the "
                "files");
        }
        if (rows_.has_losses()) {
            return Exit::done;
        }
        if (!any_hit_) {
            notice(fmt::format(
                "nothing is hit: {}",
                all_good.empty() ? "the index knows no owner of any bad sector" : all_good));
            return Exit::negative;
        }
        if (format_ == Format::table && !any_content_) {
            remark(format_, "Nothing is lost: preallocated space has no content yet.");
        } else if (format_ == Format::table && (any_lost_ || !any_unchecked_)) {
            remark(format_, any_lost_ ? "What is not recoverable has no good copy on the volume, "
                                        "in any of the subvolumes named."
                                      : "All of it is recoverable: `btrfs scrub` or `btrfs "
                                        "replace` repairs it from the good copies.");
        }
        if (any_unchecked_) {
            notice(
                "where it is not known whether something is recoverable, another copy exists, but "
                "was not read or has no checksum (nodatacow). btrfs cannot tell such a file's good "
                "copy from a gap in a rescued image: copy it out with this device absent");
        }
        return Exit::done;
    }

private:
    Format format_;
    LossRows rows_;
    bool any_hit_ = false;
    bool lost_checksums_ = false;
    bool any_content_ = false;
    bool any_lost_ = false;
    bool any_unchecked_ = false;
};

// The offset of the partition also picks it out of a whole disk that has several.
Arguments with_partition(Arguments arguments, std::span<const Scan> scans) {
    if (!scans.empty() && scans[0].partition_offset.value_or(0) > 0) {
        const std::string inside =
            fmt::format("{}@{}", arguments.source, *scans[0].partition_offset);
        backlog_btrfs_source kind{};
        if (backlog_btrfs_probe(inside.c_str(), &kind) == BACKLOG_OK &&
            (backlog_btrfs_probe(arguments.source.c_str(), &kind) != BACKLOG_OK ||
             kind == BACKLOG_BTRFS_SOURCE_UNMOUNTED)) {
            arguments.source = inside;
        }
    }
    return arguments;
}

struct FreeScanned {
    void operator()(backlog_btrfs_scanned* scanned) const { backlog_btrfs_scanned_free(scanned); }
};

// Adds the bad sectors that reading finds, and returns a sentence about it.
std::string read_data(backlog_btrfs* volume, const std::vector<std::string>& names,
                      std::vector<backlog_btrfs_range>& bad) {
    using support::human_size;
    const std::vector<const char*> paths = c_strings(names);
    const auto found = planned<backlog_btrfs_scanned, FreeScanned>(backlog_btrfs_scan, volume,
                                                                   paths.data(), paths.size());
    uint64_t bad_bytes = 0;
    for (const backlog_btrfs_range& range : std::span(found->bad, found->bad_count)) {
        bad.push_back(range);
        bad_bytes += range.length;
    }
    return fmt::format(
        "Read {}, in all copies of {} of data, and found {} bad. {} had no checksum.{}",
        human_size(found->raw_read), human_size(found->checked + found->unchecked),
        human_size(bad_bytes), human_size(found->unchecked),
        found->raw_missing > 0 ? fmt::format(" {} lies on missing devices, and was not read.",
                                             human_size(found->raw_missing))
                               : "");
}

// What a scan finds is damage even where no file reads it.
void name_unowned(const Arguments& arguments, std::span<const backlog_btrfs_range> bad) {
    constexpr size_t ranges_max = 10;
    for (const backlog_btrfs_range& range : bad.first(std::min(bad.size(), ranges_max))) {
        notice(fmt::format("bad, but in no file: {} --physical {}:{}+{} --whole-extent",
                           support::pasteable(own_command(arguments, "owners", arguments.source)),
                           range.device, range.start, range.length));
    }
}

Exit run_damage(const Arguments& arguments) {
    const bool reads = arguments.has("--scan");
    if (!reads && !arguments.operands.empty()) {
        refuse(fmt::format("{} could only limit a --scan; a list follows --ddrescue or --badblocks",
                           arguments.operands[0]));
    }
    const bool missing = arguments.has("--missing");
    const std::vector<Scan> scans = read_scans(arguments);
    if (scans.empty() && !missing && !reads) {
        refuse(
            "no bad sector is given; add --scan, --ddrescue FILE, --badblocks FILE or --missing");
    }
    const Source source(
        with_partition(arguments, scans),
        {.btrfs_flags = BACKLOG_BTRFS_OPEN_SPARE_VOLUME | BACKLOG_BTRFS_OPEN_PARTIAL,
         .takes_devices = true});
    const DeviceList devices(source.volume());
    auto [bad, partial] = place_scans(scans, devices.all);
    const size_t listed = bad.size();
    tell_of_faults(devices, missing);
    const std::string reading =
        reads ? read_data(source.volume(), source.paths(arguments), bad) : "";
    const std::span found_bad = std::span(bad).subspan(listed);

    Report report(source.volume(), arguments, partial);
    Callback callback(report);
    callback.finish(
        backlog_btrfs_damage(source.volume(), bad.data(), bad.size(),
                             (missing ? BACKLOG_BTRFS_DAMAGE_MISSING : 0) |
                                 (arguments.has("--no-check") ? BACKLOG_BTRFS_DAMAGE_UNCHECKED : 0),
                             decltype(callback)::call, decltype(callback)::call, &callback));
    const char* all_good =
        reads ? "every sector that was read is good" : "no sector of the volume is listed as bad";
    const Exit exit = report.finish(bad.empty() ? all_good : "");
    if (exit == Exit::negative) {
        name_unowned(arguments, found_bad);
    }
    if (reads) {
        remark(arguments.format(), reading);
    }
    return found_bad.empty() ? exit : Exit::done;
}

}  // namespace

Command damage_command() {
    return {
        .name = "damage",
        .operands = "[PATH...]",
        .summary = "List the files that bad sectors hit, and whether a good copy remains",
        .description =
            "Finds bad sectors by reading the data, or takes them from a ddrescue mapfile or a "
            "badblocks list, and gives the owners of each. RECOVERABLE says whether a mirror or "
            "parity still covers it: the other copy "
            "is read, and held against its checksum. SOURCE may be "
            "the failing disk, or the image that was rescued from it.\n\n"
            "Tree blocks that are bad in every copy are listed with the keys that went with "
            "them, and the answer is then marked as incomplete.\n\n"
            "For several devices give a list for each, and repeat --devid in the same order. The "
            "exit status is 1 if nothing is hit, and a scan finds nothing bad.",
        .options =
            {
                {"--scan", "",
                 "Read every copy of the data, or of that under each PATH, and hold it against its "
                 "checksums."},
                {"--ddrescue", "FILE",
                 "A mapfile. Each block that it does not mark as rescued is bad. - is standard "
                 "input.",
                 true},
                {"--badblocks", "FILE", "A block number a line. - is standard input.", true},
                {"--block-size", "SIZE", "The -b that badblocks ran with. The default is 1024.",
                 true},
                {"--devid", "ID",
                 "The device that was scanned. The default is the only one, or else SOURCE.", true},
                {"--partition-offset", "SIZE",
                 "The byte at which the device starts in what was scanned. A mapfile of a whole "
                 "disk that is at hand needs none.",
                 true},
                {"--no-check", "",
                 "Read no other copy, and leave RECOVERABLE open where there is one."},
                {"--missing", "", "Also list what lay on devices that are missing or cut short."},
                {"--all-names", "", "Give a row to each hard link of a file."},
                {"--expand", "", "In a table, give a row to each snapshot."},
            },
        .examples =
            {
                {"Look for bit rot in one directory", "/home --scan /home/photos"},
                {"See what a rescue has not recovered", "rescued.img --ddrescue rescued.map"},
                {"Do so after a scan of the whole disk",
                 "/home --badblocks bad.txt --partition-offset 1M"},
                {"Judge two failing devices together",
                 "/pool --ddrescue a.map --devid 1 --ddrescue b.map --devid 2"},
            },
        .forms = {{&rows::Owner::schema}},
        .run = run_damage,
    };
}

}  // namespace backlog::commands
