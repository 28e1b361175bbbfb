// Proposes snapshots for deletion, as commands for the user to run.
#pragma once

#include "query-cli/space.h"

namespace backlog::cli {

// A phrase for the weightiest of the BACKLOG_BTRFS_SPARED flags.
std::string_view why_spared(uint32_t reasons);

// The snapshots that may be proposed, and the commands that delete them.
class Deletions {
public:
    explicit Deletions(backlog_btrfs* volume);

    [[nodiscard]] std::span<const uint32_t> oldest_first() const {
        return {list_->holders, list_->count};
    }
    [[nodiscard]] uint32_t spared(uint32_t holder) const { return list_->spared[holder]; }

    // By id, which also reaches a snapshot that lies outside the mounted subvolume.
    [[nodiscard]] std::string command(uint32_t holder) const;

    void warn_if_unconfirmed() const;
    void print_commands(std::span<const uint32_t> holders) const;
    void remark_on_spared(Format format) const;

private:
    backlog_btrfs* volume_;
    std::unique_ptr<backlog_btrfs_candidates, FreeBtrfs> list_;
};

}  // namespace backlog::cli
