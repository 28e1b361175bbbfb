// Numbers, sizes and ranges as people type and read them.
//
// Parsing is exact, with no floating point. A failure throws backlog::Error (BACKLOG_INVALID),
// whose message quotes the text and gives the accepted forms; the caller adds the place.
#pragma once

#include <backlog/backlog.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace backlog::support {

// `0x` hex, or decimal with an optional binary suffix K to E in either case: 4k, 1.5GiB.
// A fraction needs a suffix, and is rounded down to a whole number.
uint64_t parse_number(std::string_view text);

// A number, or a percentage of `whole`, such as 12.5%.
uint64_t parse_share(std::string_view text, uint64_t whole);

// The time, in seconds since 1970, that lies an age such as 36h, 30d or "2 weeks" before `now`. A
// date such as 2026-01-31 stands for its own start, in local time.
int64_t parse_age(std::string_view text, int64_t now);

// ADDRESS, ADDRESS+LENGTH or FIRST..END with END excluded. The result is never empty, and ends at
// the last address at the latest.
backlog_range parse_range(std::string_view text);

// Three significant digits and a binary unit: "512 B", "4.00 KiB", "16.0 MiB", "128 GiB".
std::string human_size(uint64_t bytes);

}  // namespace backlog::support
