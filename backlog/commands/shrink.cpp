// `shrink`: whether a device can be made smaller or removed, what that moves, and doing it.
#include <backlog/btrfs_shrink.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "commands/common/cutting.h"
#include "commands/common/deletions.h"
#include "commands/common/devices.h"
#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/rows/folding.h"
#include "support/numbers.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

using support::human_size;
using Plan = backlog_btrfs_shrink_plan;

struct FreeShrink {
    void operator()(Plan* plan) const { backlog_btrfs_shrink_plan_free(plan); }
};

struct Target {
    uint64_t device = 0;  // If it is left out.
    uint64_t size = 0;
    bool is_relative = false;  // Then `size` is what to take off.
};

Target parse_target(std::string_view text) {
    const std::string quoted = support::in_quotes(text);
    Target target;
    if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
        const std::string_view id = support::trim(text.substr(0, colon));
        const auto [end, error] = std::from_chars(id.begin(), id.end(), target.device);
        if (error != std::errc() || end != id.end() || target.device == 0) {
            refuse(
                fmt::format("{} does not begin with a device id, as `btrfs filesystem show` "
                            "lists them",
                            quoted));
        }
        text.remove_prefix(colon + 1);
    }
    text = support::trim(text);
    if (text.starts_with('+')) {
        refuse(
            fmt::format("{} would grow the device, which `btrfs filesystem resize` does", quoted));
    }
    if (text.starts_with('-')) {
        return {target.device, support::parse_number(text.substr(1)), true};
    }
    if (support::lower_case(text) == "smallest") {
        target.size = BACKLOG_BTRFS_SMALLEST;
        return target;
    }
    target.size = support::parse_number(text);
    if (target.size == BACKLOG_BTRFS_SMALLEST) {
        refuse(fmt::format("no device is as large as {}", quoted));
    }
    if (target.size == BACKLOG_BTRFS_REMOVE && text != "0") {
        refuse(fmt::format("{} is no size for a device; to remove one, write DEVID:0", quoted));
    }
    if (target.size == BACKLOG_BTRFS_REMOVE && target.device == 0) {
        refuse("a size of 0 removes a device; say which, as DEVID:0");
    }
    return target;
}

void print_totals(Format format, const Plan& plan, const Deletions& deletions,
                  const std::vector<Cut>& cuts) {
    const Deletions::Fields fields = deletions.as_fields({plan.deletions, plan.deletion_count});
    rows::Shrink row{plan.device,       plan.size,          plan.target,     plan.fits != 0,
                     plan.smallest,     plan.margin,        plan.reserve,    plan.removable != 0,
                     plan.groups_moved, plan.groups_packed, plan.data_moved, plan.metadata_moved};
    if (format != Format::table) {
        row.obstacle = plan.obstacle;
        row.deletions = unless_empty(fields.ids);
        row.command = unless_empty(fields.command);
        const bool is_whole = !cuts.empty() && !cuts.back().start;
        row.container = is_whole ? cuts.back().layer->name : nullptr;
        row.container_size = is_whole ? Value(cuts.back().size) : nullptr;
    }
    print_single(format, row);
}

// The largest shares of what moves, each with all the subvolumes that hold it.
void print_owners(const Plan& plan, const backlog_btrfs* volume) {
    constexpr size_t rows_max = 10;
    if (plan.owners->bin_count == 0) {
        return;
    }
    std::vector<backlog_bin> bins(plan.owners->bins, plan.owners->bins + plan.owners->bin_count);
    std::ranges::stable_sort(bins, std::greater(),
                             [](const backlog_bin& bin) { return total_of(bin.amount); });
    const SubvolumeFolder folder(volume);
    const auto table = open_table({{"moves", Type::size}, {"held_by", Type::name}});
    uint64_t rest = total_of(plan.owners->total);
    for (const backlog_bin& bin : std::span(bins).first(std::min(bins.size(), rows_max))) {
        table->row({total_of(bin.amount), folder.describe(spans(bin.holders))});
        rest -= total_of(bin.amount);
    }
    if (rest > 0) {
        table->row({rest, "(others: see --by-subvolume)"});
    }
    table->finish();
}

void print_subvolumes(Format format, const Plan& plan, const backlog_btrfs* volume) {
    std::vector<bool> doomed(backlog_btrfs_subvolume_count(volume));
    for (const uint32_t holder : std::span(plan.deletions, plan.deletion_count)) {
        doomed[holder] = true;
    }
    Rows<rows::Moved> out(format);
    for (const uint32_t holder : holders_by_id(volume)) {
        const backlog_btrfs_subvolume& subvolume = *backlog_btrfs_subvolume_of(volume, holder);
        const backlog_usage& usage = plan.owners->usage[holder];
        const bool goes = doomed[holder];
        if (total_of(usage.referenced) > 0 || goes) {
            out.write({subvolume.id, total_of(usage.referenced), total_of(usage.exclusive), goes,
                       format == Format::table ? subvolume_name(subvolume) : subvolume.path});
        }
    }
    out.finish();
}

void explain_refusal(Format format, const Plan& plan, backlog_btrfs* volume,
                     const Deletions& deletions) {
    const std::string what = plan.target == BACKLOG_BTRFS_REMOVE
                                 ? fmt::format("Device {} cannot be removed", plan.device)
                                 : fmt::format("{} does not fit", exact_size(plan.target));
    remark(format, fmt::format("{}: {}. The smallest size is {}.", what, plan.obstacle,
                               exact_size(plan.smallest)));
    deletions.remark_on_spared(format,
                               *planned<backlog_space>(backlog_btrfs_measure_space, volume));
    if (plan.deletion_count == 0 && !deletions.offers().empty()) {
        remark(format, "Deleting the snapshots that may go would not be enough.");
    } else if (plan.deletion_count > 0 && format == Format::table) {
        remark(format, fmt::format("Deleting {} would make it fit.",
                                   counted(plan.deletion_count, "snapshot")));
    }
    deletions.print_commands(format, {plan.deletions, plan.deletion_count});
}

std::string device_name(const backlog_btrfs_device& device) {
    return fmt::format("device {} ({})", device.id,
                       device.path != nullptr ? device.path : "missing");
}

// The user cuts the partition next, so there must be no doubt which one that is.
uint64_t choose_device(const DeviceList& devices, Target target, bool apply) {
    const bool given = target.device != 0;
    for (const backlog_btrfs_device& device : devices.all) {
        if ((device.flags & BACKLOG_BTRFS_DEVICE_SOURCE) != 0 && (apply || !given)) {
            if (given && target.device != device.id) {
                refuse(fmt::format("the source is {}, not device {}; name the mount point",
                                   device_name(device), target.device));
            }
            return device.id;
        }
    }
    if (!given && devices.all.size() > 1) {
        refuse(fmt::format("the volume has devices {}; say which, as DEVID:SIZE",
                           list_devices(devices.all)));
    }
    return given ? target.device : devices.all.front().id;
}

Exit run_shrink(const Arguments& arguments) {
    const Target target = parse_target(arguments.operands.front());
    const Format format = arguments.format();
    const Rules rules(arguments);
    const bool apply = arguments.has("--apply");
    const Source source(arguments, {.takes_devices = true, .relocates = apply});
    backlog_btrfs* volume = source.volume();
    const DeviceList devices(volume);
    const uint64_t id = choose_device(devices, target, apply);
    const auto chosen = std::ranges::find(devices.all, id, &backlog_btrfs_device::id);
    const uint64_t length = chosen != devices.all.end() ? chosen->length : UINT64_MAX;
    if (target.is_relative && target.size >= length) {
        refuse(fmt::format(
            "device {} has only {}{}", id, human_size(length),
            devices.all.size() > 1 ? fmt::format("; to remove it, write {}:0", id) : ""));
    }
    const Deletions deletions(volume, rules);
    const backlog_btrfs_shrink_request request{
        sizeof request,
        id,
        target.is_relative ? length - target.size : target.size,
        deletions->offers,
        deletions->offer_count,
        rules.order};
    const auto plan = planned<Plan, FreeShrink>(backlog_btrfs_plan_shrink, volume, &request);
    const std::string device = device_name(*chosen);
    const bool removal = plan->target == BACKLOG_BTRFS_REMOVE;
    const std::vector<Cut> cuts =
        removal || plan->fits == 0 ? std::vector<Cut>() : find_cuts(*chosen, plan->target);
    if (arguments.has("--by-subvolume")) {
        print_subvolumes(format, *plan, volume);
    } else {
        print_totals(format, *plan, deletions, cuts);
        if (format == Format::table) {
            print_owners(*plan, volume);
        }
    }
    if (plan->fits == 0) {
        explain_refusal(format, *plan, volume, deletions);
        return Exit::negative;
    }
    if (apply) {
        output().flush();
        check(backlog_btrfs_apply_shrink(volume, plan.get()));
        remark(format, removal ? fmt::format("The volume no longer has {}.", device)
                               : fmt::format("btrfs now uses the first {} of {}.",
                                             exact_size(plan->target), device));
    } else if (format == Format::table) {
        remark(format,
               fmt::format("{}, and the smallest size is {}. --apply carries it out on {}{}.",
                           removal ? "It can be removed" : "It fits", exact_size(plan->smallest),
                           device,
                           source.summary().source == BACKLOG_BTRFS_SOURCE_MOUNTED
                               ? ""
                               : ", once it is mounted"));
    }
    if (!cuts.empty() && (apply || format == Format::table)) {
        remark(format, (apply ? "Now you may " : "Only after that may you ") + describe_cuts(cuts));
    }
    return Exit::done;
}

}  // namespace

Command shrink_command() {
    return {
        .name = "shrink",
        .operands = "[DEVID:]SIZE",
        .summary = "Say whether a device can shrink or be removed, and do it",
        .description =
            "Says whether the volume fits once a device has SIZE, the smallest size that does, how "
            "much must move and whose it is, and which snapshots would have to go. Exits with 1 if "
            "it does not fit. SIZE may be the word 'smallest', or what to take off, as in -300M. "
            "DEVID:0 removes the device. "
            "Nothing changes without --apply, and the partition or image is never touched.",
        .options = Rules::after(
            {{"--apply", "", "Pack sparse block groups where that is needed, and resize."},
             {"--by-subvolume", "",
              "Print what moves of each subvolume, in place of the totals."}}),
        .examples = {{"See whether the volume fits in 200 GiB", "/data 200G"},
                     {"Make it as small as it can be", "/data smallest --apply"},
                     {"Plan the removal of device 2", "/data 2:0"}},
        .forms = {{&rows::Shrink::schema}, {&rows::Moved::schema, "--by-subvolume"}},
        .run = run_shrink,
    };
}

}  // namespace backlog::commands
