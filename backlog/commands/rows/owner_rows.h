// The rows that name owners on btrfs, for every command that lists them.
#pragma once

#include <backlog/btrfs.h>

#include "commands/common/output.h"
#include "commands/rows/folding.h"

namespace backlog::commands {

struct OwnerStyle {
    Format format = Format::table;
    bool all_names = false;    // A row for each hard link.
    bool expand = false;       // A table too has a row for each subvolume.
    bool fold = false;         // The other formats too have one row for those that agree.
    bool physical = false;     // Some ranges are physical, so rows need a `devid`.
    std::string_view mark;     // The one of `repaired` and `recoverable` that rows have, if any.
    bool with_losses = false;  // Rows have `incomplete` and the keys.
    bool names_lost = false;   // A file with no path may have lost it with a tree block.
};

class OwnerRows {
public:
    OwnerRows(backlog_btrfs* volume, const OwnerStyle& style);

    // Prints the owner's rows, each of which starts out as `row`. Its kind may be set already.
    void write(const backlog_btrfs_owner& owner, const rows::Owner& row = {});
    // The same for a tree block, whose holders are given apart.
    void write_block(const backlog_btrfs_owner& block, Spans holders, const rows::Owner& row);

    void finish() { rows_.finish(); }

private:
    void start(const backlog_btrfs_owner& owner, const rows::Owner& row);
    // `path` is null for an unlinked inode and a tree block.
    void write_holders(const backlog_btrfs_owner& owner, Spans spans, const char* path);

    backlog_btrfs* volume_;
    OwnerStyle style_;
    SubvolumeFolder folder_;
    Rows<rows::Owner> rows_;
    rows::Owner row_;
    std::vector<uint64_t> ids_by_holder_;  // If rows are folded.
    std::vector<uint64_t> ids_;
};

}  // namespace backlog::commands
