// Turns an owner into rows: one for each subvolume, or in a table for each group that agrees.
#include "query-cli/output/owner_rows.h"

#include <fmt/core.h>
#include <backlog/btrfs.hpp>

namespace backlog::cli {
namespace {

std::vector<Column> columns_for(const OwnerStyle& style) {
    std::vector<Column> columns;
    const auto add = [&](const std::vector<Column>& more) {
        columns.insert(columns.end(), more.begin(), more.end());
    };
    if (style.physical) {
        add({{"devid"}});
    }
    add({{"address"}, {"kind", Type::text}});
    add(style.further_columns);
    if (style.format == Format::table) {
        add({{"inode"},
             {"offset"},
             {"length", Type::size},
             {"path", Type::name},
             {"subvolumes", Type::name}});
    } else {
        add({{"extent"},
             {"extent_length"},
             {"subvolume"},
             {"subvolume_path", Type::name},
             {"tree", Type::text},
             {"inode"},
             {"offset"},
             {"length"},
             {"path", Type::name}});
    }
    return columns;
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

}  // namespace

OwnerRows::OwnerRows(backlog_btrfs* volume, OwnerStyle style)
    : volume_(volume),
      style_(std::move(style)),
      folder_(volume),
      rows_(open_rows(style_.format, columns_for(style_))) {}

void OwnerRows::write(const backlog_btrfs_owner& owner, std::span<const Value> further) {
    kind_ = kind_name(owner.kind);
    further_ = further;
    if (owner.holders == nullptr) {
        style_.format == Format::table ? write_for_table(owner, {}, nullptr)
                                       : write_for_machine(owner, nullptr, nullptr);
        return;
    }
    const Spans holders = spans(owner.holders);
    if (owner.kind == BACKLOG_BTRFS_KIND_METADATA) {
        write_holders(owner, holders, nullptr);
        return;
    }
    for_each_path(volume_, owner.inode, holders,
                  style_.all_names ? BACKLOG_BTRFS_PATHS_ALL_NAMES : 0,
                  [&](Spans agreeing, const char* path) { write_holders(owner, agreeing, path); });
}

void OwnerRows::write_other(std::string_view kind, const backlog_btrfs_owner& owner, Spans holders,
                            std::span<const Value> further) {
    kind_ = kind;
    further_ = further;
    holders.empty() ? write_for_machine(owner, nullptr, nullptr)
                    : write_holders(owner, holders, nullptr);
}

void OwnerRows::write_holders(const backlog_btrfs_owner& owner, Spans spans, const char* path) {
    const bool table = style_.format == Format::table;
    if (table && !style_.expand) {
        write_for_table(owner, folder_.describe(spans), path);
        return;
    }
    for_each_subvolume(volume_, spans, [&](const backlog_btrfs_subvolume& subvolume) {
        table ? write_for_table(owner, subvolume_name(subvolume), path)
              : write_for_machine(owner, &subvolume, path);
    });
}

void OwnerRows::begin_row(const backlog_btrfs_owner& owner) {
    values_.clear();
    if (style_.physical) {
        const uint64_t device = owner.place.device;
        values_.push_back(device != BACKLOG_BTRFS_LOGICAL ? Value(device) : Value(nullptr));
    }
    values_.emplace_back(owner.place.start);
    values_.emplace_back(kind_);
    values_.insert(values_.end(), further_.begin(), further_.end());
}

void OwnerRows::write_for_table(const backlog_btrfs_owner& owner, Value subvolumes,
                                const char* path) {
    const bool data = owner.kind == BACKLOG_BTRFS_KIND_DATA;
    std::string in_place_of_path = style_.names_lost ? "(name lost, or unlinked)" : "(unlinked)";
    if (owner.kind == BACKLOG_BTRFS_KIND_UNKNOWN) {
        in_place_of_path = "(only a lost tree block could tell)";
    } else if (!data) {
        in_place_of_path = owner.tree != nullptr
                               ? fmt::format("({})", owner.tree)
                               : fmt::format("(tree block, level {})", owner.offset);
    }
    begin_row(owner);
    values_.insert(values_.end(),
                   {data ? owner.inode : Value(), data ? owner.offset : Value(), owner.length,
                    path != nullptr ? path : in_place_of_path.c_str(), subvolumes});
    rows_->write(values_);
}

void OwnerRows::write_for_machine(const backlog_btrfs_owner& owner,
                                  const backlog_btrfs_subvolume* subvolume, const char* path) {
    begin_row(owner);
    if (subvolume != nullptr) {
        values_.insert(values_.end(),
                       {owner.extent, owner.extent_length, subvolume->id, subvolume->path, Value(),
                        owner.inode, owner.offset, owner.length, path});
    } else {
        values_.insert(values_.end(), {owner.extent, owner.extent_length, Value(), Value(),
                                       owner.tree, nullptr, nullptr, owner.length, nullptr});
    }
    rows_->write(values_);
}

}  // namespace backlog::cli
