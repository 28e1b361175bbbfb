// The ranges that `owners` is asked about: from arguments, lists and kernel logs.
#pragma once

#include <backlog/btrfs.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/line_reader.h"

namespace backlog::cli {

inline constexpr size_t range_count_max = 4'000'000;

struct RangeList {
    std::vector<backlog_btrfs_range> ranges;
    // What the kernel calls the volumes whose log lines gave addresses.
    std::set<std::string> logged_devices;
    // btrfs messages that give an inode and an offset in place of an address.
    size_t inode_messages = 0;
    // Addresses from scrub that may be only the start of a stripe, and so stand for all of it.
    size_t stripes = 0;
};

// RANGE, which is logical, or DEVID:RANGE.
backlog_btrfs_range parse_placed_range(std::string_view text);

// The reverse.
std::string describe(const backlog_btrfs_range& range);

// Reads a range a line. Lines of a kernel log may stand among them: a btrfs message gives its
// logical address, once however often it is logged, and other messages give nothing. Any other
// line is an error, and so is a file that gives no range.
RangeList read_ranges(support::LineReader& reader);

}  // namespace backlog::cli
