// Reads what disk tools write about bad sectors: ddrescue's mapfiles, and badblocks' lists.
//
// Offsets are in bytes from the start of whatever was scanned. A line that is not understood is an
// error, never skipped: a bad sector that went unread would pass for a good one.
#pragma once

#include <backlog/backlog.h>

#include <optional>
#include <string>
#include <vector>

#include "support/line_reader.h"

namespace backlog::commands {

struct BadList {
    std::string name;
    std::vector<backlog_range> ranges;  // None is empty, and none runs past the last offset.
    // The highest offset that the list speaks of, bad or good, plus one; and "NAME, line N".
    uint64_t end = 0;
    std::string end_place;

    // Only a mapfile says what was scanned, and which of its ranges ddrescue may yet rescue.
    std::optional<backlog_range> scanned;
    uint64_t unfinished_bytes = 0;
};

// All that is not marked as rescued is bad.
BadList read_mapfile(support::LineReader& reader);

// `block_bytes` is not 0. The list may be empty, unsorted or repetitive.
BadList read_badblocks(support::LineReader& reader, uint64_t block_bytes);

}  // namespace backlog::commands
