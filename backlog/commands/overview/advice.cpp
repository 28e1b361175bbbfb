// A kind is worth a command from a hundredth of what is in use.
#include "commands/overview/advice.h"

#include <fmt/core.h>

#include "commands/common/deletions.h"

namespace backlog::commands {
namespace {

// Rounds down, to at most four digits and a unit.
std::string size_argument(uint64_t bytes) {
    size_t unit = 0;
    for (; bytes >= 10000; ++unit) {
        bytes >>= 10U;
    }
    return fmt::format("{}{}", bytes, std::string_view(" KMGTPE").substr(unit, unit > 0 ? 1 : 0));
}

// The data that deleting every snapshot that is not spared would free.
uint64_t reclaimable(backlog_btrfs* volume) {
    const Deletions deletions(volume, Rules());
    const auto space = planned<backlog_space>(backlog_btrfs_measure_space, volume);
    return freed_by(*space, choose(*space, deletions.offers(), UINT64_MAX, BACKLOG_ORDER_OLDEST))
        .data;
}

}  // namespace

Advice advise(const Arguments& arguments, const Source& source, const Overview& overview) {
    const char* mount_point = overview->mount_point;
    const std::string place = mount_point != nullptr ? mount_point : arguments.source;
    const auto ours = [&](std::string_view command, std::string_view options = "") {
        return own_command(arguments, command, place) + std::string(options);
    };
    const auto is_worth = [&](uint64_t bytes) { return bytes > overview.used() / 100; };
    Advice advice;
    if (is_worth(overview.sum(BACKLOG_BTRFS_SNAPSHOTS_ONLY).size)) {
        const uint64_t bytes = reclaimable(source.volume());
        advice[BACKLOG_BTRFS_SNAPSHOTS_ONLY] =
            is_worth(bytes) ? ours("reclaim", " --need " + size_argument(bytes))
                            : ours("usage", " --files --sort snapshots_only");
    }
    if (is_worth(overview.sum(BACKLOG_BTRFS_PINNED).size)) {
        advice[BACKLOG_BTRFS_PINNED] = ours("pinned");
    }
    if (mount_point == nullptr) {
        return advice;
    }
    if (is_worth(overview.sum(BACKLOG_BTRFS_AWAITING_CLEANUP).size)) {
        // Otherwise a program has a deleted file open.
        advice[BACKLOG_BTRFS_AWAITING_CLEANUP] =
            (source.summary().conditions & BACKLOG_BTRFS_CONDITION_CLEANING) != 0
                ? "btrfs subvolume sync " + shell_word(place)
                : "lsof +L1";
    }
    if (overview->knows_groups != 0 && overview->metadata_can_grow == 0 &&
        (source.summary().conditions & BACKLOG_BTRFS_CONDITION_DEGRADED) == 0 &&
        is_worth(overview.sum(BACKLOG_BTRFS_FREE_DATA).size)) {
        advice[BACKLOG_BTRFS_FREE_DATA] = ours("pack");
    }
    return advice;
}

}  // namespace backlog::commands
