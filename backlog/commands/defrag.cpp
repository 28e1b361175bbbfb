// `defrag`: shows the plan for some files, and with --apply carries it out.
#include <backlog/btrfs_defrag.h>
#include <fmt/core.h>

#include "commands/common/command.h"
#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/rows/defrag_rows.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

struct FreeDefrag {
    void operator()(backlog_btrfs_defrag* plan) const { backlog_btrfs_defrag_free(plan); }
};

backlog_btrfs_defrag_request request_of(const Arguments& arguments) {
    const std::string policy = arguments.value("--policy").value_or("keep-sharing");
    if (policy == "duplicate" && !arguments.has("--budget")) {
        refuse("--policy duplicate takes space; say how much it may take, with --budget SIZE");
    }
    if (arguments.has("--apply") && arguments.has("--no-refresh")) {
        refuse("--apply must know every owner as it is now; leave out --no-refresh");
    }
    // To the library, 0 means its default.
    const auto cost = [&](std::string_view option) {
        return arguments.has(option) ? std::max<uint64_t>(arguments.number(option).value_or(0), 1)
                                     : 0;
    };
    return {
        .size = sizeof(backlog_btrfs_defrag_request),
        .policy = policy == "keep-sharing" ? BACKLOG_KEEP_SHARING
                  : policy == "duplicate"  ? BACKLOG_DUPLICATE
                                           : BACKLOG_FAVOUR_NAMED,
        .budget = arguments.number("--budget").value_or(BACKLOG_BTRFS_DEFAULT_BUDGET),
        .write_per_fragment = cost("--write-per-fragment"),
        .space_per_fragment = cost("--space-per-fragment"),
        .fragments_min = arguments.number("--min-fragments").value_or(0),
    };
}

void warn(const backlog_btrfs_defrag& plan, bool applying) {
    if (plan.interrupted != 0 && !applying) {
        notice(
            "an earlier rewrite is unfinished; --apply finishes it first, and --abandon "
            "gives it up");
    }
    if (plan.resent_bytes > 0) {
        notice(
            fmt::format("incremental `btrfs send` streams will grow by up to {}, once: the "
                        "copies share nothing with the snapshots that keep the old extents",
                        support::human_size(plan.resent_bytes)));
    } else if (plan.read_only_subvolumes > 0) {
        notice(fmt::format(
            "this repoints files in {}; incremental `btrfs send` streams grow only "
            "if they are made before it has finished, or hold reflinks to compressed data",
            counted(plan.read_only_subvolumes, "read-only snapshot")));
    }
    if (plan.shortage != nullptr) {
        notice(fmt::format("{}: {}", applying ? "nothing was done" : "--apply would refuse",
                           plan.shortage));
    }
}

Exit run_defrag(const Arguments& arguments) {
    backlog_btrfs_defrag_request request = request_of(arguments);
    if (arguments.has("--abandon") != arguments.operands.empty() ||
        (arguments.has("--abandon") && arguments.has("--apply"))) {
        refuse(arguments.has("--abandon")
                   ? "--abandon takes no PATH and no --apply; run it by itself"
                   : "PATH is missing after the SOURCE; see 'backref-query defrag --help'");
    }
    if (arguments.has("--abandon")) {
        int found = 0;
        check(backlog_btrfs_abandon_defrag(Source(arguments, {.any_feed = true}).volume(), &found));
        if (found == 0) {
            notice("no defragmentation is unfinished");
        }
        return found != 0 ? Exit::done : Exit::negative;
    }
    const std::vector<const char*> paths = c_strings(arguments.operands);
    request.paths = paths.data();
    request.path_count = paths.size();

    const bool applying = arguments.has("--apply");
    const Source source(arguments,
                        {.btrfs_flags = applying ? uint32_t{BACKLOG_BTRFS_OPEN_SYNC} : 0});
    std::ignore = source.paths(arguments);
    int blocked = 0;
    if (applying) {
        check(backlog_btrfs_resume_defrag(source.volume(), &blocked));
    }
    if (blocked != 0) {
        notice("the next --apply tries that again; 'defrag SOURCE --abandon' gives it up");
    }
    backlog_btrfs_defrag* made = nullptr;
    check(backlog_btrfs_plan_defrag(source.volume(), &request, &made));
    const std::unique_ptr<backlog_btrfs_defrag, FreeDefrag> plan(made);
    warn(*plan, applying);
    warn_of_worse(source.volume(), *plan);
    const bool applied = applying && plan->shortage == nullptr;
    if (applied) {
        check(backlog_btrfs_apply_defrag(source.volume(), plan.get()));
    }
    const size_t skipped = print_defrag(source.volume(), *plan, arguments.format(), applied);
    return skipped > 0 || blocked != 0 || plan->shortage != nullptr ? Exit::negative : Exit::done;
}

}  // namespace

Command defrag_command() {
    return {
        .name = "defrag",
        .operands = "[PATH...]",
        .summary = "Defragment files without breaking their sharing",
        .description =
            "Writes fragmented data once more, contiguously, and repoints every reflink and "
            "snapshot at it, read-only ones included. No content or time changes. A directory "
            "stands for the files below it in its subvolume, and no symbolic link is followed. "
            "Without --apply it only shows the plan, worst file first. After a kill, run it again "
            "with the same "
            "index, and it finishes the job.\n\n"
            "Files that share only some of their blocks cannot all be contiguous. The policy "
            "'keep-sharing' removes the most fragments from all writable files together. "
            "'favour-named' keeps all sharing too, and makes the named files contiguous at the "
            "others' cost, first one first. 'duplicate' gives each named file a copy of what it "
            "shares.\n\n"
            "The exit status is 1 if a file could not be handled, or space is short.",
        .options =
            {
                {"--apply", "", "Carry the plan out. It gives way to btrfs send and receive."},
                {"--abandon", "",
                 "In place of a PATH: give up what an earlier --apply left unfinished."},
                {"--policy", "keep-sharing|favour-named|duplicate",
                 "Who gets shared blocks. The default is keep-sharing."},
                {"--budget", "SIZE",
                 "The most that the used space may grow, metadata included. The default is a "
                 "thousandth of it, and at least 4M."},
                {"--min-fragments", "N",
                 "Leave files with fewer, unless they share data with one that has more."},
                {"--write-per-fragment", "SIZE",
                 "The most to write for each fragment removed. The default is 4M."},
                {"--space-per-fragment", "SIZE",
                 "The most metadata to add for each fragment removed. The default is 64K."},
            },
        .examples =
            {
                {"See what defragmenting an image would do", "/ /var/lib/machines/db.img"},
                {"Do it, for all its snapshots too", "/ /var/lib/machines/db.img --apply"},
                {"Give two clones of one image their own copies",
                 "/vm /vm/a.img /vm/b.img --policy duplicate --budget 20G --apply"},
            },
        .forms = {{&rows::Defrag::schema}},
        .run = run_defrag,
    };
}

}  // namespace backlog::commands
