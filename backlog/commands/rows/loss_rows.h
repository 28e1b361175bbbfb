// The rows of owners on a volume that may have lost tree blocks, followed by those losses.
//
// A table gives the losses a table of their own. The other formats have one list of rows, in which
// `incomplete` is true somewhere if, and only if, the answer is incomplete.
#pragma once

#include <backlog/btrfs_damage.h>

#include "commands/rows/owner_rows.h"

namespace backlog::commands {

// Then the offsets of its keys are the addresses of the data that they were for.
inline bool holds_checksums(const backlog_btrfs_loss& loss) {
    return loss.tree != nullptr && std::string_view(loss.tree) == "checksum tree";
}

class LossRows {
public:
    // `incomplete`: the caller knows the answer to be so.
    LossRows(backlog_btrfs* volume, const OwnerStyle& style, bool incomplete = false);

    // As OwnerRows::write().
    void write(const backlog_btrfs_owner& owner, rows::Owner row);

    // After all owners: one loss, or all that the volume's handle has gone past.
    void write(const backlog_btrfs_loss& loss);
    void write_losses();

    // Also says so if the answer is incomplete.
    void finish();

    [[nodiscard]] bool has_losses() const { return has_losses_; }

private:
    void write_for_table(const backlog_btrfs_loss& loss);

    backlog_btrfs* volume_;
    backlog_btrfs_summary summary_;
    OwnerStyle style_;
    OwnerRows owners_;
    SubvolumeFolder folder_;
    std::unique_ptr<RowWriter> loss_table_;
    bool all_incomplete_;
    bool has_losses_ = false;
    bool has_unread_ = false;
};

}  // namespace backlog::commands
