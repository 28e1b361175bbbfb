// `index`: builds or refreshes the index, and says what that took.
#include "commands/common/command.h"
#include "commands/common/summaries.h"

namespace backlog::commands {
namespace {

Exit run_index(const Arguments& arguments) {
    const Source source(arguments,
                        {.btrfs_flags = BACKLOG_BTRFS_OPEN_SEED_KERNEL, .any_feed = true});
    Summary summary(source);
    source.is_btrfs() ? summary.add_refresh() : summary.add_records();
    print_single(arguments.format(), summary.row);
    return Exit::done;
}

}  // namespace

Command index_command() {
    return {
        .name = "index",
        .summary = "Build or refresh the index of a btrfs volume",
        .description =
            "Every command does this first. A refresh reads only what changed, so "
            "backlog-index@.timer, which runs this, keeps later answers quick. Only this command "
            "gives a patched kernel the base of its own index, on a volume that is mounted "
            "writable with -o backlog.",
        .examples = {{"Index the volume that holds /home", "/home"},
                     {"Index an unmounted volume of two devices, into a directory of your choice",
                      "/dev/sdb --device /dev/sdc --db /var/tmp/pool-index"}},
        .forms = {{&rows::Database::schema}},
        .run = run_index,
    };
}

}  // namespace backlog::commands
