// `verify`: checks the index's checksums, and on btrfs its answers against the trees.
#include <fmt/core.h>

#include "commands/common/command.h"
#include "commands/common/source.h"

namespace backlog::commands {
namespace {

void check_checksums(const Source& source) {
    auto report = [&](uint64_t done, uint64_t total) {
        output().progress("verifying", done, total);
    };
    Callback callback(report);
    callback.finish(backlog_check(source.index(), decltype(callback)::call, &callback));
}

backlog_btrfs_verification compare_with_trees(const Source& source, Rows<rows::Difference>& out) {
    auto visit = [&](const backlog_btrfs_difference* found) {
        out.write({found->missing != 0 ? "missing" : "extra",
                   (found->flags & BACKLOG_METADATA) != 0 ? "metadata" : "data", found->extent,
                   found->extent_length, found->subvolume, found->inode, found->offset, found->skip,
                   found->length});
    };
    Callback callback(visit);
    backlog_btrfs_verification verification{.size = sizeof verification};
    callback.finish(
        backlog_btrfs_verify(source.volume(), decltype(callback)::call, &callback, &verification));
    return verification;
}

// Comparing nothing must not pass for agreement.
backlog_btrfs_verification compare_something(const Source& source, Rows<rows::Difference>& out,
                                             bool may_refresh) {
    for (int tries = 0; tries < 5; ++tries) {
        if (tries > 0 && may_refresh) {
            check(backlog_btrfs_refresh(source.volume()));
        }
        const backlog_btrfs_verification verification = compare_with_trees(source, out);
        if (verification.subvolumes > 0 || verification.subvolumes_skipped == 0) {
            return verification;
        }
    }
    throw Error(BACKLOG_BUSY,
                "every subvolume kept changing before it could be compared; try again when the "
                "volume is quieter");
}

std::string describe(const backlog_btrfs_verification& verification) {
    if (verification.subvolumes == 0) {
        return "Every checksum is good. No trees were compared.";
    }
    std::string compared = fmt::format("{} in {}", counted(verification.references, "reference"),
                                       counted(verification.subvolumes, "subvolume"));
    if (verification.subvolumes_recalled > 0) {
        compared += fmt::format(" ({} of them partly as the catalog remembers them)",
                                verification.subvolumes_recalled);
    }
    if (verification.subvolumes_skipped > 0) {
        compared += fmt::format(" ({} more changed meanwhile)", verification.subvolumes_skipped);
    }
    if (verification.differences == 0) {
        return fmt::format("Every checksum is good, and the trees agree on all {}.", compared);
    }
    return fmt::format("Every checksum is good, but the trees show {} among {}.",
                       counted(verification.differences, "difference"), compared);
}

Exit run_verify(const Arguments& arguments) {
    const Source source(arguments, {.any_feed = true});
    Rows<rows::Difference> out(arguments.format());
    backlog_btrfs_verification verification{};
    if (source.is_btrfs()) {
        verification = compare_something(source, out, !arguments.has("--no-refresh"));
    } else {
        check_checksums(source);
    }
    out.finish();
    remark(arguments.format(), describe(verification));
    return verification.differences == 0 ? Exit::done : Exit::negative;
}

}  // namespace

Command verify_command() {
    return {
        .name = "verify",
        .summary = "Check the index against its checksums and the volume",
        .description =
            "Reads all of the index. On btrfs it then walks the volume's trees with no "
            "help from the index, and prints a row for each reference that the index "
            "is missing or has extra. The exit status is 1 if there is any, and 2 if a "
            "file of the index is damaged.",
        .examples = {{"Check the index of the volume that holds /home", "/home"},
                     {"Check only the checksums of a database", "trace.db"}},
        .forms = {{&rows::Difference::schema}},
        .run = run_verify,
    };
}

}  // namespace backlog::commands
