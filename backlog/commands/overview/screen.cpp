// Kinds that have no bytes are left out, and profiles and devices are added together.
#include "commands/overview/screen.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "commands/common/output.h"
#include "support/numbers.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

using support::human_size;

constexpr size_t screen_columns = 80;
constexpr uint64_t bar_columns = 16;
constexpr size_t largest_max = 4;

constexpr std::array kind_meanings{"live files can read it",
                                   "only snapshots can read it",
                                   "overwritten, but still held",
                                   "deleted, and not yet freed",
                                   "trees, and very small files",
                                   "the map of the chunks",
                                   "free, for data",
                                   "free, only for metadata",
                                   "free, for either"};

void print_wrapped(std::string prose) {
    std::istringstream lines(support::wrap(std::move(prose), screen_columns));
    for (std::string line; std::getline(lines, line);) {
        print_line(line);
    }
}

std::string profiles_of(const Overview& overview, backlog_btrfs_space_kind kind) {
    std::string names;
    for (const backlog_btrfs_portion& portion : overview.portions()) {
        if (portion.kind == kind) {
            names += fmt::format("{}{}", names.empty() ? "" : " and ", portion.profile);
        }
    }
    return names.empty() ? "none" : names;
}

void print_kinds(const Overview& overview) {
    const auto line = [](std::string_view kind, std::string_view size, std::string_view raw_size,
                         std::string_view bar, std::string_view meaning) {
        print_line(support::trim(
            fmt::format("{:<16} {:>8} {:>8} {:<16} {}", kind, size, raw_size, bar, meaning)));
    };
    line("KIND", "SIZE", "RAW", "", "");
    for (size_t kind = 0; kind < kind_names.size(); ++kind) {
        const backlog_btrfs_portion sum = overview.sum(kind);
        std::string name = kind_names.at(kind);
        std::ranges::replace(name, '_', ' ');
        if (sum.known == 0) {
            line(name, "-", "-", "", "not known");
        } else if (sum.raw_size > 0 || kind == BACKLOG_BTRFS_UNALLOCATED) {
            const uint64_t step = overview->raw_size / bar_columns + 1;
            const std::string bar((sum.raw_size + step / 2) / step, '#');
            line(name, kind == BACKLOG_BTRFS_UNALLOCATED ? "-" : human_size(sum.size),
                 human_size(sum.raw_size), fmt::format("{:.<{}}", bar, bar_columns),
                 kind_meanings.at(kind));
        }
    }
}

std::string describe_room(const Overview& overview) {
    if (overview->knows_groups == 0) {
        return "Only the volume as it is now can say what is free.";
    }
    return fmt::format(
        "{} can still be written. Metadata {}.", human_size(overview->writable),
        overview->metadata_can_grow != 0
            ? fmt::format("can still grow, by up to {}", human_size(overview->metadata_growth))
            : "CANNOT GROW: once its free space is used up, writes fail with \"No space left\"");
}

std::string explain_df_and_du(const Overview& overview) {
    const uint64_t live = overview.sum(BACKLOG_BTRFS_LIVE).size;
    std::string text =
        fmt::format("du counts about {} of live files", human_size(overview->mapped_live));
    if (overview->mapped_live > live + live / 100) {
        text += fmt::format(", which sharing and compression fit into {}", human_size(live));
    }
    if (overview->mapped_in_snapshots > 0) {
        text += fmt::format(", and {} more if it enters every snapshot",
                            human_size(overview->mapped_in_snapshots));
    }
    return overview->knows_groups == 0
               ? text + "."
               : text + fmt::format(". df counts about {}: every kind that is not free.",
                                    human_size(overview.used()));
}

// A directory that has much of the volume gives way to its entries, if they have most of that.
std::vector<uint32_t> largest_entries(const MeasuredTree& tree) {
    const auto by_share = [&](uint32_t one, uint32_t other) {
        return std::pair(tree[other].share, one) < std::pair(tree[one].share, other);
    };
    std::vector<uint32_t> found;
    for (std::vector<uint32_t> pending{0}; !pending.empty();) {
        const uint32_t directory = pending.back();
        pending.pop_back();
        const std::vector<uint32_t> inside =
            tree.children(directory, BACKLOG_BTRFS_BY_SHARE, largest_max);
        uint64_t below = 0;
        for (const uint32_t node : inside) {
            below += tree[node].share;
        }
        const uint64_t share = tree[directory].share;
        if (directory == 0 || (share > tree[0].share / largest_max && below > share / 2)) {
            pending.insert(pending.end(), inside.begin(), inside.end());
        } else {
            found.push_back(directory);
        }
    }
    std::ranges::sort(found, by_share);
    found.resize(std::min(found.size(), largest_max));
    return found;
}

void print_largest(backlog_btrfs* volume) {
    const MeasuredTree tree(volume, nullptr, BACKLOG_BTRFS_PATHS_WHOLE_VOLUME);
    std::string_view heading = "Largest, in all snapshots:";
    for (const uint32_t node : largest_entries(tree)) {
        if (!heading.empty()) {
            start_paragraph();
        }
        print_line(fmt::format("{:<26}{:>9} {}{}", std::exchange(heading, ""),
                               human_size(tree[node].share), tree.path(node),
                               tree[node].directory != 0 ? "/" : ""));
    }
}

}  // namespace

void print_screen(const Source& source, const Overview& overview, const Advice& advice) {
    const std::string_view label = source.summary().label;
    const auto devices = std::ranges::count(overview.portions(), BACKLOG_BTRFS_UNALLOCATED,
                                            &backlog_btrfs_portion::kind);
    print_line(fmt::format("{}{}{} on {}. Data is {}, and metadata {}.", label,
                           label.empty() ? "" : ": ", human_size(overview->raw_size),
                           counted(devices, "device"), profiles_of(overview, BACKLOG_BTRFS_LIVE),
                           profiles_of(overview, BACKLOG_BTRFS_METADATA)));
    print_kinds(overview);
    start_paragraph();
    print_wrapped(describe_room(overview));
    print_wrapped(explain_df_and_du(overview));
    print_largest(source.volume());
    bool is_first = true;
    for (size_t kind = 0; kind < advice.size(); ++kind) {
        if (!advice.at(kind).empty()) {
            if (std::exchange(is_first, false)) {
                start_paragraph();
            }
            std::string name = kind_names.at(kind);
            std::ranges::replace(name, '_', ' ');
            print_line(fmt::format("{}  # For {}.", support::pasteable(advice.at(kind)), name));
        }
    }
}

}  // namespace backlog::commands
