// `pinned`: the files that hold parts of extents which nothing can read, and with --apply frees
// those.
#include <backlog/btrfs_pinned.h>
#include <fmt/core.h>

#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/common/space.h"
#include "commands/rows/costs.h"
#include "commands/rows/folding.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

// The copy that names the file: the leader's if it holds the extents, and otherwise the last.
uint32_t naming_holder(const backlog_file_space& file) {
    const Spans holders = spans(file.holders);
    for (const backlog_holder_span& span : holders) {
        if (span.first <= file.family && file.family < span.end) {
            return file.family;
        }
    }
    return holders.back().end - 1;
}

struct FreePinned {
    void operator()(backlog_btrfs_pinned* plan) const { backlog_btrfs_pinned_free(plan); }
};

void print_files(backlog_btrfs* volume, const backlog_btrfs_pinned& plan, Format format,
                 Limit& limit) {
    const SubvolumeFolder folder(volume);
    Rows<rows::Pinned> out(format,
                           {{"pinned", "size", "freed", "state", "inode", "path"}, "subvolumes"});
    std::vector<std::string_view> reasons;
    const size_t count = limit.of(plan.files->total);
    for (size_t number = 0; number < count; ++number) {
        const backlog_file_space& file = plan.files->files[number];
        const backlog_btrfs_pinned_outcome& outcome = plan.outcomes[number];
        const backlog_btrfs_subvolume& named =
            *backlog_btrfs_subvolume_of(volume, naming_holder(file));
        const backlog_holder_span holder{named.holder, named.holder + 1};
        // A table numbers the reasons, which are long and few.
        std::string state = state_name(outcome.state);
        if (format == Format::table && outcome.reason != nullptr) {
            const auto same = std::ranges::find(reasons, outcome.reason);
            state += fmt::format(" ({})", same - reasons.begin() + 1);
            if (same == reasons.end()) {
                reasons.emplace_back(outcome.reason);
            }
        }
        for_each_path(volume, file.inode, {&holder, 1}, 0, [&](Spans, const char* path) {
            out.write({file.pinned, file.size, named.id, named.path, file.inode, path,
                       file.holders.count, outcome.freed_bytes, state, outcome.reason},
                      folder.describe(spans(file.holders)));
        });
    }
    out.finish();
    for (size_t number = 0; number < reasons.size(); ++number) {
        remark(format, fmt::format("({}) Not freed: {}.", number + 1, reasons[number]));
    }
    limit.remark_on_rest();
}

std::string summarise(const backlog_btrfs_pinned& plan, bool applied) {
    using support::human_size;
    std::string text = fmt::format("{} {} pinned in all, with each extent counted once.",
                                   human_size(plan.files->pinned), applied ? "was" : "is");
    if (plan.written_bytes > 0 && applied) {
        text += ' ';
        text += describe_cost(plan.written_bytes, plan.freed_bytes, plan.metadata_bytes);
    } else if (plan.written_bytes > 0) {
        text += fmt::format(" --apply writes {} to free {}, and metadata {}.",
                            human_size(plan.written_bytes),
                            human_size(plan.freed_bytes - plan.written_bytes),
                            describe_estimate(plan.metadata_bytes));
    } else if (plan.files->pinned > 0 && plan.skipped_bytes == 0) {
        text += " None of it is worth a rewrite.";
    }
    if (plan.skipped_bytes > 0) {
        text += fmt::format(" {} cannot be freed now.", human_size(plan.skipped_bytes));
    }
    return text;
}

Exit run_pinned(const Arguments& arguments) {
    const bool applying = arguments.has("--apply");
    if (applying && arguments.has("--no-refresh")) {
        refuse("--apply must know every owner as it is now; leave out --no-refresh");
    }
    if (arguments.number("--write-per-byte") == 0) {
        refuse("--write-per-byte must be at least 1");
    }
    Limit limit(arguments);
    const Source source(arguments,
                        {.btrfs_flags = applying ? uint32_t{BACKLOG_BTRFS_OPEN_SYNC} : 0});
    const std::vector<std::string> names = source.paths(arguments);
    const std::vector<const char*> paths = c_strings(names);
    const backlog_btrfs_pinned_request request{
        .size = sizeof request,
        .paths = paths.data(),
        .path_count = paths.size(),
        .limit = limit.most(),
        .write_per_byte = arguments.number("--write-per-byte").value_or(0),
    };
    backlog_btrfs* volume = source.volume();
    int blocked = 0;
    if (applying) {
        check(backlog_btrfs_resume_defrag(volume, &blocked));
    }
    const auto plan =
        planned<backlog_btrfs_pinned, FreePinned>(backlog_btrfs_plan_pinned, volume, &request);
    if (plan->interrupted != 0) {
        notice(
            "an earlier rewrite is unfinished; the next --apply goes on with it, and 'defrag "
            "SOURCE --abandon' gives it up");
    }
    if (applying) {
        check(backlog_btrfs_apply_pinned(volume, plan.get()));
    }
    print_files(volume, *plan, arguments.format(), limit);
    if (applying || arguments.format() == Format::table) {
        remark(arguments.format(), summarise(*plan, applying));
    }
    return applying && (blocked != 0 || plan->skipped_bytes > 0) ? Exit::negative : Exit::done;
}

}  // namespace

Command pinned_command() {
    return {
        .name = "pinned",
        .operands = "[PATH...]",
        .summary = "Find and free the space that files hold but nothing can read",
        .description =
            "btrfs frees an extent only when no part of it is in use, so a file that is "
            "overwritten in place keeps old data that no snapshot can read either. PINNED is that "
            "data, SIZE the whole of the extents that it is in, and FREED what --apply gets back. "
            "A PATH limits all this to the extents of the files at or under it.\n\n"
            "--apply copies the readable parts and repoints every reflink and snapshot at the "
            "copy, read-only ones included. No content or time changes. It takes the best gain "
            "first, in steps that fit the free space, and leaves what would not pay. --limit "
            "shortens the list, and not the work. After a kill, run it again with the same index. "
            "Its exit status is 1 if something that would pay could not be freed.",
        .options =
            {
                {"--apply", "", "Free the space. It gives way to btrfs send and receive."},
                {"--write-per-byte", "N",
                 "The most bytes to write for each byte gained. The default is 16."},
                limit_option,
            },
        .examples =
            {
                {"Find the databases and disk images that waste most", "/home"},
                {"Free what the files in one directory pin", "/ /var/lib/machines --apply"},
            },
        .forms = {{&rows::Pinned::schema}},
        .run = run_pinned,
    };
}

}  // namespace backlog::commands
