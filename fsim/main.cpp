// fsim: runs one command, and turns its outcome into an exit status.
#include <fmt/core.h>
#include <backlog/backlog.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "fsim/command_line.h"
#include "support/line_reader.h"

namespace fsim {
namespace {

enum class Exit : uint8_t { done = 0, negative = 1, error = 2 };

void print(const std::string& text) {
    if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0) {
        throw backlog::Error(BACKLOG_IO,
                             fmt::format("cannot write the result: {}", std::strerror(errno)));
    }
}

void notice(const std::string& text) {
    std::fputs(("fsim: " + text + '\n').c_str(), stderr);
}

void tell_faults(const TraceResult& trace) {
    for (size_t kind = 0; kind < fault_kinds.size(); ++kind) {
        const auto& [count, first_line_number] = trace.faults[kind];
        if (count > 0) {
            notice(fmt::format("{}, {} time{}, first on line {}: {}", fault_kinds[kind].description,
                               count, count == 1 ? "" : "s", first_line_number,
                               fault_kinds[kind].treatment));
        }
    }
    if (trace.counts.writes == 0) {
        notice("the trace has no writes");
    }
}

Exit conclude(const StudyResult& result, const ReportSettings& settings) {
    print(report(result, settings));
    if (result.trace) {
        tell_faults(*result.trace);
    }
    for (const Verification& verification : result.verifications) {
        for (const std::string& example : verification.verdict.examples) {
            notice(fmt::format("after {}, {}", verification.after, example));
        }
    }
    const bool no_room = result.evacuate && result.evacuate->blocks_without_room > 0;
    if (no_room) {
        notice("the rest of the volume has no room for its end, so nothing moved; evacuate less");
    }
    return no_room || result.differences() > 0 ? Exit::negative : Exit::done;
}

Exit perform(const Invocation& invocation) {
    switch (invocation.command) {
    case Command::run:
        return conclude(study_workload(invocation.study, invocation.workload), invocation.report);
    case Command::trace: {
        Trace trace(backlog::support::open_bytes(invocation.input), invocation.input,
                    invocation.trace);
        return conclude(study_trace(invocation.study, trace), invocation.report);
    }
    case Command::replay: {
        backlog::support::LineReader log(invocation.input);
        print(report(replay_events(log, invocation.replay), invocation.report));
        break;
    }
    case Command::print_text:
        print(invocation.text);
        break;
    }
    return Exit::done;
}

}  // namespace
}  // namespace fsim

int main(int argc, char** argv) {
    using namespace fsim;
    Exit outcome = Exit::error;
    if (backlog::guard([&] { outcome = perform(parse_command_line(argc, argv)); }) != BACKLOG_OK) {
        std::fprintf(stderr, "fsim: %s\n", backlog_error_message());
    }
    return static_cast<int>(outcome);
}
