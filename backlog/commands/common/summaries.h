// The groups of fields that `index`, `stats` and `compact` make their one row from.
#pragma once

#include "commands/common/output.h"
#include "commands/common/source.h"

namespace backlog::commands {

class Summary {
public:
    // Starts with the volume, if the source is btrfs, and the sizes.
    explicit Summary(const Source& source);
    Summary(const Summary&) = delete;

    // Only for btrfs.
    void add_refresh();
    void add_records();

    // Everything that the database keeps on disk.
    [[nodiscard]] uint64_t total_bytes() const {
        return index_.index_bytes + volume_.catalog_bytes;
    }

    rows::Database row;

private:
    backlog_stats index_;
    backlog_btrfs_summary volume_{};
    std::string uuid_;
};

}  // namespace backlog::commands
