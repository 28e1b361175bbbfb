// The ranges that `owners` is asked about: from arguments, lists and kernel logs.
#pragma once

#include <backlog/btrfs.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "commands/input/messages.h"
#include "support/line_reader.h"

namespace backlog::commands {

inline constexpr size_t range_count_max = 4'000'000;
// The kernel logs two of these a second at the most.
inline constexpr size_t message_count_max = 400'000;

// Whom some messages of a log are about, as far as the log tells.
struct Speaker {
    std::string name;      // Of a device. Empty for the output of btrfs-progs.
    bool is_disk = false;  // The block layer speaks of it, and not btrfs.
    uint32_t boot = 0;
    std::string uuid;
    std::string label;

    auto operator<=>(const Speaker&) const = default;
};

struct LoggedMessage {
    Message message;
    uint64_t line = 0;  // Where it first stands.
    uint64_t count = 0;
};

struct Speech {
    uint64_t first_line = 0;
    std::vector<uint64_t> addresses;  // Of the messages that say no more, which may be millions.
    std::vector<LoggedMessage> messages;  // The others, each once.
};

struct RangeList {
    std::string name;
    std::vector<backlog_btrfs_range> ranges;
    std::map<Speaker, Speech> messages;
    uint32_t last_boot = 0;
    std::map<std::string, uint64_t> first_mounts;  // By uuid, the line.
    std::vector<uint64_t> suppressed_lines;        // They say that messages were left out.
};

// RANGE, which is logical, or DEVID:RANGE.
backlog_btrfs_range parse_placed_range(std::string_view text);

// The reverse.
std::string describe(const backlog_btrfs_range& range);

// Reads a range a line, or a log, or both. In a log, a line that is neither a range nor a message
// about damage is skipped. In a plain list it is an error, unless it is a title. So is a file that
// gives nothing.
RangeList read_ranges(support::LineReader& reader);

}  // namespace backlog::commands
