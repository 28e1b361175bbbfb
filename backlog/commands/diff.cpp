// `diff`: what was added, removed, modified and renamed between two subvolumes.
#include <fmt/core.h>

#include <filesystem>

#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/common/space.h"
#include "commands/rows/folding.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

constexpr std::array change_names{"added", "removed", "modified", "renamed"};

// It borrows from `arguments`.
backlog_btrfs_comparison comparison_of(const Arguments& arguments) {
    backlog_btrfs_comparison asked{.size = sizeof asked, .cut = cut_of(arguments)};
    asked.created_by = time_of(arguments, "--since");
    std::vector<const char*> names = c_strings(arguments.operands);
    if (arguments.has("--since") || names.size() < 2) {
        names.insert(names.begin(), nullptr);
    }
    if (names.size() > 3) {
        refuse("--since chooses the old subvolume, so name only the new one, and perhaps a path");
    }
    names.resize(3);
    asked.old_subvolume = names[0];
    asked.new_subvolume = names[1];
    asked.path = names[2];
    return asked;
}

std::string describe_side(backlog_btrfs* volume, uint32_t holder) {
    const backlog_btrfs_subvolume& side = *backlog_btrfs_subvolume_of(volume, holder);
    const std::string made = is_snapshot(side) ? time_text(side.created_time) : "";
    return fmt::format("{}{}", subvolume_name(side), made.empty() ? "" : " (" + made + ")");
}

// What was written into these is in no row, and may well be what has grown.
void remark_on_new_subvolumes(Format format, backlog_btrfs* volume,
                              const backlog_btrfs_changes& changes) {
    const backlog_btrfs_subvolume& older = *backlog_btrfs_subvolume_of(volume, changes.old_holder);
    const backlog_btrfs_subvolume& newer = *backlog_btrfs_subvolume_of(volume, changes.new_holder);
    std::vector<backlog_holder_span> inside;
    for (uint32_t holder = 0; holder < backlog_btrfs_subvolume_count(volume); ++holder) {
        const backlog_btrfs_subvolume& each = *backlog_btrfs_subvolume_of(volume, holder);
        if (each.parent_id == newer.id && !is_snapshot(each) &&
            each.created_generation > older.created_generation) {
            inside.push_back({holder, holder + 1});
        }
    }
    if (!inside.empty()) {
        remark(format, fmt::format("Not counted, as new subvolumes of their own: {}.",
                                   SubvolumeFolder(volume).describe(inside)));
    }
}

// As in `diff OLD NEW`, the way that diff(1) is typed.
bool is_source_the_old_one(const Source& source, const Arguments& arguments) {
    if (arguments.operands.size() != 1 || arguments.has("--since") || !source.is_a_place()) {
        return false;
    }
    const std::string& other = arguments.operands[0];
    const backlog_btrfs_subvolume* found = nullptr;
    std::error_code absent;
    return source.is_beside(arguments.operands) ||
           (!std::filesystem::equivalent(arguments.source, other, absent) &&
            std::filesystem::exists(other, absent) &&
            backlog_btrfs_find_subvolume(source.volume(), other.c_str(), &found) == BACKLOG_OK);
}

Exit run_diff(const Arguments& arguments) {
    const Format format = arguments.format();
    Limit limit(arguments);
    backlog_btrfs_comparison asked = comparison_of(arguments);
    const Source source(arguments);
    if (is_source_the_old_one(source, arguments)) {
        asked.old_subvolume = arguments.source.c_str();
    } else {
        std::ignore = source.paths(arguments);
    }
    const auto changes =
        planned<backlog_btrfs_changes, FreeBtrfs>(backlog_btrfs_compare, source.volume(), &asked);
    remark(format,
           fmt::format("From {} to {}{}{}.", describe_side(source.volume(), changes->old_holder),
                       describe_side(source.volume(), changes->new_holder),
                       changes->within != nullptr ? ", in " : "",
                       changes->within != nullptr ? changes->within : ""));
    Rows<rows::Change> out(format, {{"added", "removed", "change"}, "path"});
    for (size_t rank = 0, count = limit.of(changes->total); rank < count; ++rank) {
        backlog_btrfs_change row{};
        check(backlog_btrfs_get_change(changes.get(), rank, &row));
        const char* slash = row.directory != 0 ? "/" : "";
        out.write({row.directory != 0 ? "directory" : "file", row.path, change_names.at(row.kind),
                   row.old_path, row.added, row.removed},
                  row.old_path != nullptr
                      ? fmt::format("{0}{1} (was {2}{1})", row.path, slash, row.old_path)
                      : fmt::format("{}{}", row.path, slash));
    }
    out.finish();
    limit.remark_on_rest();
    if (format == Format::table) {
        remark(format,
               fmt::format(
                   "Files: {} added, {} removed, {} modified, {} renamed. Data: {} "
                   "added, {} removed.",
                   changes->files[BACKLOG_BTRFS_ADDED], changes->files[BACKLOG_BTRFS_REMOVED],
                   changes->files[BACKLOG_BTRFS_MODIFIED], changes->files[BACKLOG_BTRFS_RENAMED],
                   support::human_size(changes->added), support::human_size(changes->removed)));
    }
    remark_on_new_subvolumes(format, source.volume(), *changes);
    return Exit::done;
}

}  // namespace

Command diff_command() {
    return {
        .name = "diff",
        .operands = "[[OLD] NEW [PATH]]",
        .summary = "Show what changed between two subvolumes, and the space that it took",
        .description =
            "Lists the files that were added, removed, modified or renamed, and the directories "
            "that they are in, with the largest change first. ADDED is the data that only NEW "
            "holds, and REMOVED the data that only OLD holds. Owners, modes and times do not "
            "count. PATH is within the subvolumes, such as var/log.\n\n"
            "Without OLD, NEW is compared with its last snapshot, and may be a directory in a "
            "subvolume. Without NEW too, it is where SOURCE lies.",
        .options = {{"--since", "AGE",
                     "In place of OLD: the newest snapshot that is this old, such as 1d or "
                     "2026-01-31."},
                    depth_option,
                    {"--sort", "total|added|removed|path", "The order. The default is total."},
                    limit_option},
        .examples = {{"See what grew since yesterday", "/home --since 1d"},
                     {"Compare two snapshots, two levels deep",
                      "/mnt/snapshots/1 /mnt/snapshots/2 --depth 2"}},
        .forms = {{&rows::Change::schema}},
        .run = run_diff,
    };
}

}  // namespace backlog::commands
