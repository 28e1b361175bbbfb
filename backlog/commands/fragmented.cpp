// `fragmented`: the files that lie in the most pieces.
#include <backlog/btrfs_defrag.h>
#include <fmt/core.h>

#include "commands/common/source.h"
#include "commands/common/space.h"
#include "commands/rows/folding.h"

namespace backlog::commands {
namespace {

struct FreeFragmented {
    void operator()(backlog_btrfs_fragmented* all) const { backlog_btrfs_fragmented_free(all); }
};

Exit run_fragmented(const Arguments& arguments) {
    const bool is_table = arguments.format() == Format::table;
    Limit limit(arguments, false);
    const uint64_t fragments_min = arguments.number("--min-fragments").value_or(2);
    const Source source(arguments);
    backlog_btrfs* volume = source.volume();
    const std::vector<std::string> paths = source.paths(arguments);
    const auto ranking = planned<backlog_btrfs_fragmented, FreeFragmented>(
        backlog_btrfs_rank_fragmented, volume, paths.empty() ? nullptr : paths.front().c_str(),
        fragments_min, limit.most());

    const SubvolumeFolder folder(volume);
    Rows<rows::Fragmented> out(arguments.format(),
                               {{"fragments", "size", "holders", "path"}, "subvolumes"});
    // A table gives the clones that have the same file one row.
    size_t room = limit.of(is_table ? ranking->total : ranking->total_copies);
    for (const backlog_btrfs_fragmented_file& file : std::span(ranking->files, ranking->count)) {
        const auto write = [&](uint32_t holder, const char* path, const Value& label) {
            const backlog_btrfs_subvolume& subvolume = *backlog_btrfs_subvolume_of(volume, holder);
            out.write({subvolume.id, subvolume.path, file.inode, path, file.fragments,
                       file.size != UINT64_MAX ? Value(file.size) : nullptr, file.holders},
                      label);
        };
        for_each_path(volume, file.inode, spans(file.copies), 0, [&](Spans same, const char* path) {
            if (is_table) {
                return write(same.front().first, path, folder.describe(same));
            }
            for (const backlog_holder_span span : same) {
                for (uint32_t holder = span.first; holder < span.end && room > 0; ++holder) {
                    write(holder, path, {});
                    --room;
                }
            }
        });
    }
    out.finish();
    limit.remark_on_rest();
    if (is_table && ranking->total == 0) {
        remark(Format::table,
               fmt::format("No file has {} or more.", counted(fragments_min, "fragment")));
    }
    return Exit::done;
}

}  // namespace

Command fragmented_command() {
    return {
        .name = "fragmented",
        .operands = "[PATH]",
        .summary = "Rank files by the number of pieces that they lie in",
        .description =
            "Lists the files at or under PATH, worst first. A fragment is a stretch of a file, "
            "holes aside, that is contiguous on disk, so compressed extents that lie side by side "
            "are one. HOLDERS counts the subvolumes and snapshots that have any of the file's "
            "data: 'defrag' repoints them all. Snapshots are not listed unless PATH lies in one.",
        .options = {{"--min-fragments", "N", "Leave out files with fewer. The default is 2."},
                    limit_option},
        .examples = {{"Find the worst files of a volume", "/home"},
                     {"List the disk images in 1,000 pieces or more",
                      "/ /var/lib/libvirt --min-fragments 1000"}},
        .forms = {{&rows::Fragmented::schema}},
        .run = run_fragmented,
    };
}

}  // namespace backlog::commands
