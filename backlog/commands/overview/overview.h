// A volume's space by kind.
#pragma once

#include "commands/common/space.h"

namespace backlog::commands {

// By backlog_btrfs_space_kind.
inline constexpr std::array kind_names{
    "live",   "snapshots_only", "pinned",        "awaiting_cleanup", "metadata",
    "system", "free_data",      "free_metadata", "unallocated"};

class Overview {
public:
    explicit Overview(backlog_btrfs* volume)
        : taken_(planned<backlog_btrfs_overview, FreeBtrfs>(backlog_btrfs_take_overview, volume)) {}

    const backlog_btrfs_overview* operator->() const { return taken_.get(); }

    [[nodiscard]] std::span<const backlog_btrfs_portion> portions() const {
        return {taken_->portions, taken_->portion_count};
    }

    // The sum of the kinds from `first` to `last`.
    [[nodiscard]] backlog_btrfs_portion sum(size_t first, size_t last) const {
        backlog_btrfs_portion total{.known = 1};
        for (const backlog_btrfs_portion& portion : portions()) {
            if (first <= portion.kind && portion.kind <= last) {
                total.size += portion.size;
                total.raw_size += portion.raw_size;
                total.known &= portion.known;
            }
        }
        return total;
    }
    [[nodiscard]] backlog_btrfs_portion sum(size_t kind) const { return sum(kind, kind); }

    [[nodiscard]] uint64_t used() const {
        return sum(BACKLOG_BTRFS_LIVE, BACKLOG_BTRFS_SYSTEM).size;
    }
    // What a percentage is of, as df's is.
    [[nodiscard]] uint64_t capacity() const { return used() + taken_->writable; }

private:
    std::unique_ptr<backlog_btrfs_overview, FreeBtrfs> taken_;
};

}  // namespace backlog::commands
