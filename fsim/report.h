// Prints results: one JSON object for programs, or the same fields as a table for people.
#pragma once

#include <cstdint>
#include <string>

#include "fsim/events/replay.h"
#include "fsim/study/study.h"

namespace fsim {

enum class Format : uint8_t { table, json };

struct ReportSettings {
    Format format = Format::table;
    // CPU times are all that a seed does not decide, so they are left out unless asked for.
    bool times = false;
};

std::string report(const StudyResult& result, const ReportSettings& settings);
std::string report(const ReplayResult& result, const ReportSettings& settings);

}  // namespace fsim
