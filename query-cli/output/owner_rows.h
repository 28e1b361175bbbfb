// The rows that name owners on btrfs, for every command that lists them.
#pragma once

#include <backlog/btrfs.h>

#include "query-cli/output/folding.h"
#include "query-cli/output/rows.h"

namespace backlog::cli {

struct OwnerStyle {
    Format format = Format::table;
    bool all_names = false;  // A row for each hard link.
    bool expand = false;     // A table too has a row for each subvolume.
    bool physical = false;   // Some ranges are physical, so rows need a `devid`.
    std::vector<Column> further_columns;
    bool names_lost = false;  // A file with no path may have lost it with a tree block.
};

class OwnerRows {
public:
    OwnerRows(backlog_btrfs* volume, OwnerStyle style);

    // Prints the owner's rows. `further` has a value for each of the style's further columns.
    void write(const backlog_btrfs_owner& owner, std::span<const Value> further = {});

    // Prints, in a machine format, a row of another kind for each subvolume or else for `tree`.
    void write_other(std::string_view kind, const backlog_btrfs_owner& owner, Spans holders,
                     std::span<const Value> further);

    void finish() { rows_->finish(); }

private:
    // `path` is null for an unlinked inode and a tree block.
    void write_holders(const backlog_btrfs_owner& owner, Spans spans, const char* path);
    void write_for_table(const backlog_btrfs_owner& owner, Value subvolumes, const char* path);
    void write_for_machine(const backlog_btrfs_owner& owner,
                           const backlog_btrfs_subvolume* subvolume, const char* path);
    void begin_row(const backlog_btrfs_owner& owner);

    backlog_btrfs* volume_;
    OwnerStyle style_;
    SubvolumeFolder folder_;
    std::unique_ptr<RowWriter> rows_;
    std::string_view kind_;
    std::span<const Value> further_;
    std::vector<Value> values_;
};

}  // namespace backlog::cli
