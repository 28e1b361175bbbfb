// Turns an owner into rows: one for each subvolume, or in a table for each group that agrees.
#include "commands/rows/owner_rows.h"

#include <fmt/core.h>
#include <backlog/btrfs.hpp>

namespace backlog::commands {
namespace {

Shown shown_for(const OwnerStyle& style) {
    Shown shown{{"devid", "address", "kind", "repaired", "recoverable", "inode", "offset", "length",
                 "path"},
                "subvolumes",
                {"repaired", "recoverable"}};
    std::erase(shown.omitted, style.mark);
    if (style.fold) {
        shown.omitted.insert(shown.omitted.end(), {"subvolume", "subvolume_path"});
    } else {
        shown.omitted.emplace_back("subvolumes");
    }
    if (!style.physical) {
        shown.omitted.emplace_back("devid");
    }
    if (!style.with_losses) {
        shown.omitted.insert(shown.omitted.end(), {"incomplete", "first_key", "last_key"});
    }
    return shown;
}

std::string_view kind_name(backlog_btrfs_kind kind) {
    if (kind == BACKLOG_BTRFS_KIND_DATA) {
        return "data";
    }
    if (kind == BACKLOG_BTRFS_KIND_UNKNOWN) {
        return "unknown";
    }
    return kind == BACKLOG_BTRFS_KIND_METADATA ? "metadata" : "internal";
}

std::string in_place_of_path(const backlog_btrfs_owner& owner, bool names_lost) {
    if (owner.kind == BACKLOG_BTRFS_KIND_DATA) {
        return names_lost ? "(name lost, or unlinked)" : "(unlinked)";
    }
    if (owner.kind == BACKLOG_BTRFS_KIND_UNKNOWN) {
        return "(only a lost tree block could tell)";
    }
    return owner.tree != nullptr ? fmt::format("({})", owner.tree)
                                 : fmt::format("(tree block, level {})", owner.offset);
}

}  // namespace

OwnerRows::OwnerRows(backlog_btrfs* volume, const OwnerStyle& style)
    : volume_(volume), style_(style), folder_(volume), rows_(style.format, shown_for(style)) {
    if (style.fold) {
        for (const backlog_btrfs_subvolume* subvolume : subvolumes(volume)) {
            ids_by_holder_.push_back(subvolume->id);
        }
    }
}

void OwnerRows::start(const backlog_btrfs_owner& owner, const rows::Owner& row) {
    row_ = row;
    row_.devid = owner.place.device != BACKLOG_BTRFS_LOGICAL ? Value(owner.place.device) : nullptr;
    row_.address = owner.place.start;
    row_.kind = row.kind.text.empty() ? kind_name(owner.kind) : row.kind.text;
    row_.extent = owner.extent;
    row_.extent_length = owner.extent_length;
    row_.length = owner.length;
}

void OwnerRows::write(const backlog_btrfs_owner& owner, const rows::Owner& row) {
    if (owner.kind != BACKLOG_BTRFS_KIND_DATA) {
        write_block(owner, owner.holders != nullptr ? spans(owner.holders) : Spans(), row);
        return;
    }
    start(owner, row);
    for_each_path(volume_, owner.inode, spans(owner.holders),
                  style_.all_names ? BACKLOG_BTRFS_PATHS_ALL_NAMES : 0,
                  [&](Spans agreeing, const char* path) { write_holders(owner, agreeing, path); });
}

void OwnerRows::write_block(const backlog_btrfs_owner& block, Spans holders,
                            const rows::Owner& row) {
    start(block, row);
    write_holders(block, holders, nullptr);
}

void OwnerRows::write_holders(const backlog_btrfs_owner& owner, Spans spans, const char* path) {
    const bool table = style_.format == Format::table;
    const bool is_in_file = table ? owner.kind == BACKLOG_BTRFS_KIND_DATA : !spans.empty();
    const std::string stand_in =
        table && path == nullptr ? in_place_of_path(owner, style_.names_lost) : "";
    row_.inode = is_in_file ? Value(owner.inode) : nullptr;
    row_.offset = is_in_file ? Value(owner.offset) : nullptr;
    row_.path = stand_in.empty() ? path : stand_in.c_str();
    if (spans.empty()) {
        row_.tree = owner.tree;
        rows_.write(row_);
    } else if (table && !style_.expand) {
        rows_.write(row_, folder_.describe(spans));
    } else if (style_.fold) {
        ids_.clear();
        for (const auto [first, end] : spans) {
            ids_.insert(ids_.end(), ids_by_holder_.begin() + first, ids_by_holder_.begin() + end);
        }
        row_.subvolumes = std::span<const uint64_t>(ids_);
        rows_.write(row_);
    } else {
        for_each_subvolume(volume_, spans, [&](const backlog_btrfs_subvolume& subvolume) {
            row_.subvolume = subvolume.id;
            row_.subvolume_path = subvolume.path;
            rows_.write(row_, table ? subvolume_name(subvolume) : Value());
        });
    }
}

}  // namespace backlog::commands
