// `pack`: turns the free space in sparse block groups back into unallocated space.
#include <backlog/btrfs_shrink.h>
#include <fmt/core.h>

#include "commands/common/deletions.h"
#include "commands/common/devices.h"
#include "commands/common/output.h"
#include "commands/common/source.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

using PackPlan = backlog_btrfs_pack_plan;

struct FreePack {
    void operator()(PackPlan* plan) const { backlog_btrfs_pack_plan_free(plan); }
};

uint64_t unallocated_wanted(const Arguments& arguments, uint64_t devices_bytes) {
    const auto parse = [&](std::string_view text) {
        return std::min(support::parse_share(text, devices_bytes),
                        BACKLOG_BTRFS_ROOM_FOR_METADATA - 1);
    };
    return arguments.parsed("--need", parse).value_or(BACKLOG_BTRFS_ROOM_FOR_METADATA);
}

void print_packing(Format format, const PackPlan& plan, const Deletions& deletions) {
    rows::Pack row{plan.fits != 0,  plan.unallocated,    plan.unallocated_after, plan.groups_packed,
                   plan.data_moved, plan.metadata_moved, plan.references_moved};
    const Deletions::Fields fields = deletions.as_fields({plan.deletions, plan.deletion_count});
    if (format != Format::table) {
        row.obstacle = plan.obstacle;
        row.deletions = unless_empty(fields.ids);
        row.command = unless_empty(fields.command);
    }
    print_single(format, row);
}

void say_what_would_do(const Arguments& arguments, const PackPlan& plan,
                       const Deletions& deletions) {
    const Format format = arguments.format();
    constexpr uint64_t mebibyte = 1 << 20;
    remark(format, fmt::format("{} cannot be reached, so nothing is moved: {}.",
                               arguments.has("--need") ? "That" : "Room for metadata to grow",
                               plan.obstacle));
    if (plan.unallocated_after / mebibyte > plan.unallocated / mebibyte) {
        remark(format, fmt::format("The most that can be is --need {}M.",
                                   plan.unallocated_after / mebibyte));
    }
    if (plan.loan.devices > 0) {
        remark(format,
               fmt::format("It can be with {} of {} on loan: `btrfs device add`, pack with --need "
                           "{}M, then `btrfs device remove`. Lend nothing that a restart would "
                           "lose, or that lies on this volume.",
                           counted(plan.loan.devices, "more device"),
                           support::human_size(plan.loan.bytes), plan.loan.need / mebibyte + 1));
    }
    if (plan.deletion_count > 0) {
        remark(format, fmt::format("Deleting {} would make it possible.",
                                   counted(plan.deletion_count, "snapshot")));
        deletions.print_commands(format, {plan.deletions, plan.deletion_count});
    } else if (plan.loan.devices == 0) {
        remark(format,
               fmt::format("It takes at least {} more free on the devices: delete files that no "
                           "snapshot holds, free what `pinned` finds, or add a device.",
                           support::human_size(plan.lacking)));
    }
}

Exit run_pack(const Arguments& arguments) {
    const Format format = arguments.format();
    unallocated_wanted(arguments, 0);  // Refuses a malformed size before the volume is indexed.
    const Rules rules(arguments);
    const Source source(arguments, {.takes_devices = true, .relocates = arguments.has("--apply")});
    backlog_btrfs* volume = source.volume();
    uint64_t devices_bytes = 0;
    for (const DeviceList devices(volume); const backlog_btrfs_device& device : devices.all) {
        devices_bytes += device.length;
    }
    const Deletions deletions(volume, rules);
    const backlog_btrfs_pack_request request{
        sizeof request, unallocated_wanted(arguments, devices_bytes), deletions->offers,
        deletions->offer_count, rules.order};
    const auto plan = planned<PackPlan, FreePack>(backlog_btrfs_plan_pack, volume, &request);
    const bool has_work = plan->groups_packed > 0;
    if (plan->fits != 0 && has_work && arguments.has("--apply")) {
        check(backlog_btrfs_apply_pack(volume, plan.get()));
    }
    print_packing(format, *plan, deletions);
    if (plan->fits == 0) {
        say_what_would_do(arguments, *plan, deletions);
        return Exit::negative;
    }
    if (format == Format::table) {
        const std::string reached = support::human_size(plan->unallocated_after);
        remark(format, !has_work ? "There is enough unallocated space already."
                       : arguments.has("--apply")
                           ? fmt::format("{} is unallocated now.", reached)
                           : fmt::format("--apply carries it out, and leaves {}.", reached));
    }
    return Exit::done;
}

}  // namespace

Command pack_command() {
    return {
        .name = "pack",
        .summary = "Get unallocated space back, to end \"No space left\" with plenty free",
        .description =
            "Relocates the block groups that are cheapest to move, by their bytes and the "
            "references to them, until enough of the devices is unallocated. It needs none to "
            "start from. If it cannot be done, it says what would make it possible, and exits with "
            "1. Nothing changes without --apply.",
        .options = Rules::after(
            {{"--need", "SIZE",
              "The unallocated space to have on all devices together, or a percentage of them. The "
              "default is room for another block group of metadata."},
             {"--apply", "", "Relocate them."}}),
        .examples = {{"Let metadata grow again", "/home --apply"},
                     {"See what 10 GiB unallocated would take", "/home --need 10G"}},
        .forms = {{&rows::Pack::schema}},
        .run = run_pack,
    };
}

}  // namespace backlog::commands
