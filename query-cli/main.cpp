// backref-query: runs one command, and turns its outcome into an exit status.
#include <fmt/core.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <backlog/backlog.hpp>

#include "query-cli/command_line.h"
#include "query-cli/help.h"
#include "query-cli/output/streams.h"
#include "query-cli/signals.h"
#include "support/progress.h"

namespace backlog::cli {
namespace {

// By default glibc sets aside 72 MiB of addresses for each thread: its stack, and a heap of its
// own. Threads that share one heap wait for each other, so that is only for when addresses are
// short.
void spare_address_space() {
    constexpr size_t stack_bytes = 1 << 20;
    if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) {
        ::mallopt(M_ARENA_MAX, 1);
    }
    pthread_attr_t attributes;
    if (::pthread_attr_init(&attributes) == 0) {
        ::pthread_attr_setstacksize(&attributes, stack_bytes);
        ::pthread_setattr_default_np(&attributes);
        ::pthread_attr_destroy(&attributes);
    }
}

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

// A table shows a byte that is no text as \xe9, and such a name gets pasted back.
void hint_at_escapes(std::span<char* const> words) {
    if (std::ranges::any_of(words, [](const char* word) { return std::strstr(word, "\\x"); })) {
        print_error("for the byte that a table shows as \\xe9, quote the name as $'caf\\xe9'");
    }
}

}  // namespace
}  // namespace backlog::cli

int main(int argc, char** argv) {
    using namespace backlog::cli;
    spare_address_space();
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
        if (status == BACKLOG_NOT_FOUND) {
            hint_at_escapes({argv + 1, argv + argc});
        }
        return static_cast<int>(Exit::error);
    }
    return static_cast<int>(outcome);
}
