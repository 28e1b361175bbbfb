// backref-query: runs one command, and turns its outcome into an exit status.
#include <fmt/core.h>
#include <backlog/backlog.hpp>

#include "query-cli/command_line.h"
#include "query-cli/help.h"
#include "query-cli/output/streams.h"
#include "query-cli/signals.h"
#include "support/progress.h"

namespace backlog::cli {
namespace {

Exit perform(const Invocation& invocation) {
    switch (invocation.action) {
    case Invocation::Action::run: {
        const DeferredSignals signals;
        return invocation.command->run(invocation.arguments);
    }
    case Invocation::Action::help:
        invocation.command != nullptr ? print_help(*invocation.command) : print_overview();
        break;
    case Invocation::Action::version:
        print_line(fmt::format("backref-query {}", backlog_release()));
        break;
    case Invocation::Action::generate:
        standard_output().append(support::generate(manual(), invocation.generated));
        break;
    }
    return Exit::done;
}

}  // namespace
}  // namespace backlog::cli

int main(int argc, char** argv) {
    using namespace backlog::cli;
    Exit outcome = Exit::error;
    const backlog_status status = backlog::guard([&] {
        use_output(streams());
        outcome = perform(parse_command_line({argv + 1, argv + argc}));
        standard_output().flush();
    });
    backlog::support::erase_progress();
    die_if_interrupted();
    if (status != BACKLOG_OK) {
        print_error(backlog_error_message());
        return static_cast<int>(Exit::error);
    }
    return static_cast<int>(outcome);
}
