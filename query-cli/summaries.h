// The groups of fields that `index`, `stats` and `compact` make their one row from.
#pragma once

#include <string>
#include <vector>

#include "query-cli/output/rows.h"
#include "query-cli/source.h"

namespace backlog::cli {

class Summary {
public:
    explicit Summary(const Source& source);

    // These two add nothing unless the source is btrfs.
    Summary& add_volume();
    Summary& add_refresh();

    Summary& add_records();
    Summary& add_sizes();
    Summary& add(const std::vector<Field>& fields);

    void print(Format format) const { print_summary(format, fields_); }

    // Everything that the database keeps on disk.
    [[nodiscard]] uint64_t total_bytes() const;

private:
    backlog_stats index_;
    std::optional<backlog_btrfs_summary> volume_;
    std::string uuid_;
    std::vector<Field> fields_;
};

}  // namespace backlog::cli
