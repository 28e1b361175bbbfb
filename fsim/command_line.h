// Turns fsim's arguments into settings. Every value that comes out is within its limits.
#pragma once

#include <cstdint>
#include <string>

#include "fsim/events/replay.h"
#include "fsim/report.h"
#include "fsim/study/study.h"

namespace fsim {

enum class Command : uint8_t { print_text, run, trace, replay };

struct Invocation {
    Command command = Command::print_text;
    std::string text;   // The help, the version, or what --generate asks for.
    std::string input;  // The trace or the event log.
    StudySettings study;
    WorkloadSettings workload;
    TraceSettings trace;
    ReplaySettings replay;
    ReportSettings report;
};

// Throws backlog::Error.
Invocation parse_command_line(int argc, const char* const* argv);

}  // namespace fsim
