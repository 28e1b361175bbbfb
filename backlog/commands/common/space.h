// What the commands about space have in common.
#pragma once

#include <backlog/btrfs_space.hpp>

#include "commands/common/command.h"

namespace backlog::commands {

inline uint64_t total_of(const backlog_amount& amount) {
    return amount.data + amount.metadata;
}

inline uint64_t raw_total_of(const backlog_amount& amount) {
    return amount.raw_data + amount.raw_metadata;
}

// Holder ids, in the order of their subvolumes' ids.
std::vector<uint32_t> holders_by_id(const backlog_btrfs* volume);

// Those at or under a path, in the same order.
std::vector<uint32_t> subvolumes_at(backlog_btrfs* volume, const std::string& path);

// The files at or under some paths, measured as one group.
Planned<backlog_sharing> measure_paths(backlog_btrfs* volume, const std::vector<std::string>& paths,
                                       uint32_t flags,
                                       backlog_btrfs_compression* compression = nullptr);

// The time that lies an option's AGE back, or 0 if it is not given.
int64_t time_of(const Arguments& arguments, std::string_view option);

inline constexpr Option depth_option{"--depth", "N", "Go no more than N levels down."};

// What --sort, --depth and --limit ask for.
backlog_btrfs_cut cut_of(const Arguments& arguments);

inline constexpr Option limit_option{
    "--limit", "N", "Print the first N of a ranking: by default 30 in a table, and otherwise all."};

// Cuts rankings short as --limit says.
class Limit {
public:
    explicit Limit(const Arguments& arguments, bool ranks_sizes = true);

    [[nodiscard]] size_t most() const { return most_; }

    // How many of `count` rows to print.
    size_t of(size_t count) {
        left_out_ += count - std::min(count, most_);
        return std::min(count, most_);
    }

    template <typename Row>
    std::span<const Row> of(const Row* rows, size_t count) {
        return {rows, of(count)};
    }

    // Tells of any rows that were left out.
    void remark_on_rest() const;

private:
    Format format_;
    bool is_by_size_;
    size_t most_;
    size_t left_out_ = 0;
};

}  // namespace backlog::commands
