// What each fuzz target defines. driver.cpp hands it to libFuzzer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fuzz {

// Valid inputs to start from.
std::vector<std::string> seeds();

// Feeds one input to the code under test. A backlog::Error is a proper refusal, unless its status
// is BACKLOG_INTERNAL. Any other exception is a finding.
void run(std::string_view input);

}  // namespace fuzz
