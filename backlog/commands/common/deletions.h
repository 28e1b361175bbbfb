// Proposes snapshots for deletion, as commands for the user to run.
#pragma once

#include "commands/common/space.h"

namespace backlog::commands {

// A phrase for the weightiest of the BACKLOG_BTRFS_SPARED flags.
std::string_view why_spared(uint32_t reasons);

// The options that say which snapshots may be proposed.
class Rules {
public:
    // For a command to declare, after its own.
    static std::vector<Option> after(std::vector<Option> own);
    // The same less --order, for a command whose user chooses the snapshots.
    static std::vector<Option> unordered_after(std::vector<Option> own);

    Rules() = default;
    explicit Rules(const Arguments& arguments);
    Rules(const Rules&) = delete;

    // The first of the options that was given, or an empty name.
    static std::string_view first_given(const Arguments& arguments);

    backlog_btrfs_rules rules{.size = sizeof rules};
    backlog_order order = BACKLOG_ORDER_FEWEST;

private:
    std::vector<const char*> of_;
    std::vector<const char*> keep_;
};

// The snapshots that may be proposed, and the commands that delete them.
class Deletions {
public:
    Deletions(backlog_btrfs* volume, const Rules& rules);

    const backlog_btrfs_candidates* operator->() const { return list_.get(); }
    [[nodiscard]] std::span<const backlog_offer> offers() const {
        return {list_->offers, list_->offer_count};
    }
    [[nodiscard]] const backlog_btrfs_fate& fate(uint32_t holder) const {
        return list_->fates[holder];
    }

    // For one row: their ids, and one command for them all. Each is empty if there is none.
    struct Fields {
        std::string ids;
        std::string command;
    };
    [[nodiscard]] Fields as_fields(std::span<const uint32_t> holders) const;

    // Prints each command once in a table, and in any format says why one is not known.
    void print_commands(Format format, std::span<const uint32_t> holders) const;

    // Names the spared snapshots that hold any of `space`, and says how much of it they keep.
    void remark_on_spared(Format format, const backlog_space& space) const;

private:
    backlog_btrfs* volume_;
    std::unique_ptr<backlog_btrfs_candidates, FreeBtrfs> list_;
};

}  // namespace backlog::commands
