// Spells losses: for a script as exact keys, and for a person as the inodes that they belong to.
#include "commands/rows/loss_rows.h"

#include <fmt/core.h>
#include <backlog/btrfs.hpp>

namespace backlog::commands {
namespace {

OwnerStyle with_loss_columns(OwnerStyle style, const backlog_btrfs_summary& summary) {
    style.names_lost = (summary.conditions & BACKLOG_BTRFS_CONDITION_INCOMPLETE) != 0;
    style.with_losses = true;
    return style;
}

std::string key_text(const backlog_btrfs_key& key) {
    return fmt::format("{} {} {}", key.objectid, key.type, key.offset);
}

std::string short_key_text(const backlog_btrfs_key& key) {
    const auto number = [](uint64_t value) {
        return value == UINT64_MAX ? "max" : std::to_string(value);
    };
    return fmt::format("({} {} {})", number(key.objectid), key.type, number(key.offset));
}

// What the keys stand for in their tree.
std::string content_text(const backlog_btrfs_loss& loss) {
    const std::string_view tree = loss.tree != nullptr ? loss.tree : "";
    if (loss.first.objectid == 0 && loss.last.objectid == UINT64_MAX) {
        return "everything";
    }
    if (holds_checksums(loss)) {
        return fmt::format("checksums of {}..{}", loss.first.offset,
                           std::min(loss.last.offset, UINT64_MAX - 1) + 1);
    }
    if (tree == "chunk tree") {
        return "chunks";
    }
    const char* things = tree.empty() ? "inodes" : (tree == "root tree" ? "trees" : "extents");
    if (loss.last.objectid == UINT64_MAX) {
        return fmt::format("{} from {}", things, loss.first.objectid);
    }
    if (tree.empty() && loss.first.objectid == loss.last.objectid) {
        return fmt::format("part of inode {}", loss.first.objectid);
    }
    return fmt::format("{} {} to {}", things, loss.first.objectid, loss.last.objectid);
}

}  // namespace

LossRows::LossRows(backlog_btrfs* volume, const OwnerStyle& style, bool incomplete)
    : volume_(volume),
      summary_(summary(volume)),
      style_(with_loss_columns(style, summary_)),
      owners_(volume, style_),
      folder_(volume),
      all_incomplete_(incomplete || style_.names_lost ||
                      (summary_.conditions & BACKLOG_BTRFS_CONDITION_BACKUP_ROOT) != 0) {}

void LossRows::write(const backlog_btrfs_owner& owner, rows::Owner row) {
    row.incomplete = all_incomplete_ || owner.kind == BACKLOG_BTRFS_KIND_UNKNOWN;
    owners_.write(owner, row);
}

void LossRows::write(const backlog_btrfs_loss& loss) {
    has_losses_ = true;
    has_unread_ |= loss.unread != 0;
    if (style_.format == Format::table) {
        write_for_table(loss);
        return;
    }
    const backlog_btrfs_owner block{
        .extent = loss.address,
        .extent_length = summary_.node_bytes,
        .offset = loss.level,
        .length = summary_.node_bytes,
        .tree = loss.tree,
        .place = {BACKLOG_BTRFS_LOGICAL, loss.address, summary_.node_bytes},
    };
    owners_.write_block(block, {loss.spans, loss.span_count},
                        {.kind = "lost",
                         .repaired = false,
                         .recoverable = false,
                         .incomplete = all_incomplete_ || loss.unread != 0,
                         .first_key = key_text(loss.first),
                         .last_key = key_text(loss.last)});
}

void LossRows::write_for_table(const backlog_btrfs_loss& loss) {
    if (!loss_table_) {
        owners_.finish();
        loss_table_ = open_table({{"lost_block"},
                                  {"first_key", Type::text},
                                  {"last_key", Type::text},
                                  {"held", Type::text},
                                  {"subvolumes", Type::name}});
    }
    const auto row = [&](std::string_view whose) {
        loss_table_->row({loss.address, short_key_text(loss.first), short_key_text(loss.last),
                          content_text(loss), whose});
    };
    const Spans holders(loss.spans, loss.span_count);
    if (loss.tree != nullptr) {
        row(fmt::format("({})", loss.tree));
    } else if (style_.expand) {
        for_each_subvolume(volume_, holders, [&](const auto& each) { row(subvolume_name(each)); });
    } else {
        row(folder_.describe(holders));
    }
}

void LossRows::write_losses() {
    auto visit = [&](const backlog_btrfs_loss* loss) { write(*loss); };
    Callback callback(visit);
    callback.finish(backlog_btrfs_losses(volume_, decltype(callback)::call, &callback));
}

void LossRows::finish() {
    loss_table_ ? loss_table_->finish() : owners_.finish();
    if (style_.names_lost || has_unread_) {
        remark(style_.format,
               "This answer is incomplete: it lacks whatever only the lost tree blocks knew.");
    }
}

}  // namespace backlog::commands
