// Streams a trace of any known format, plain or compressed, into a file system.
//
// The format is told from the first line that parses. What comes before a CSV header is its title,
// and no fault. A trace in which nothing parses is an error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fsim/trace/block_layout.h"
#include "fsim/trace/faults.h"
#include "fsim/trace/player.h"
#include "support/line_reader.h"

namespace fsim {

struct TraceSettings {
    bool strict = false;
    bool prefill = true;
    uint64_t ticks_per_second = 0;  // Of a block trace's times. 0 takes the layout's own.
};

struct TraceResult {
    std::string format;
    TraceCounts counts;
    FaultCounts faults;
};

class Trace {
public:
    // Reads up to the first record, so that what is no trace is refused before anything is made.
    Trace(backlog::support::ByteSource source, const std::string& path,
          const TraceSettings& settings);
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;

    // Call it once.
    TraceResult play(TraceTarget& target);

private:
    std::optional<std::string_view> next_line();
    bool take_header(std::string_view text);
    bool recognise(std::string_view text);

    TraceSettings settings_;
    backlog::support::LineReader reader_;
    Faults faults_;
    std::optional<BlockLayout> layout_;  // None for nfsdump text.
    bool header_is_comment_ = false;
    std::string header_error_;  // Of a flawed header, until a sound one shows it to be a title.
    std::string first_record_;
};

}  // namespace fsim
