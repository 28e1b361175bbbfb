// The library says what a message is about. This says which option or command that calls for.
#pragma once

#include <backlog/btrfs.h>

#include <array>
#include <string>
#include <utility>

namespace backlog::commands {

// Takes what the btrfs library has just said: a notice, a failure or an explanation.
inline std::string with_hints(std::string message) {
    constexpr std::array<std::pair<uint32_t, const char*>, 8> hints{{
        {BACKLOG_BTRFS_CAUSE_DEVICES, " (--device)"},
        {BACKLOG_BTRFS_CAUSE_FEED, " (--feed)"},
        {BACKLOG_BTRFS_CAUSE_DATABASE, " (--db)"},
        {BACKLOG_BTRFS_CAUSE_NOT_REFRESHED,
         " (run `backref-query index`, or leave out --no-refresh)"},
        {BACKLOG_BTRFS_CAUSE_UNCOMMITTED, " (--sync commits it)"},
        {BACKLOG_BTRFS_CAUSE_UNUSED_PART, " (`owners --whole-extent` lists the extent's holders)"},
        {BACKLOG_BTRFS_CAUSE_LOST_BLOCK, "; `damage` and `owners --partial` go past it"},
        {BACKLOG_BTRFS_CAUSE_NO_PATH, "; `usage --files` lists its paths"},
    }};
    for (const auto& [cause, hint] : hints) {
        message += (backlog_btrfs_causes() & cause) != 0 ? hint : "";
    }
    return message;
}

}  // namespace backlog::commands
