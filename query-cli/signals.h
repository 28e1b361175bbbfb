// Ctrl-C, a hang-up, a request to end, and a closed pipe.
//
// The program always dies of the signal, silently, as a shell expects. While a command runs it
// first unwinds, so that a temporary index and the progress line are removed.
#pragma once

namespace backlog::cli {

// While one exists, a signal only asks the work to stop. A second signal, or work that has not
// stopped within two seconds, kills at once: nothing that the program does is harmed by that.
class DeferredSignals {
public:
    DeferredSignals();
    DeferredSignals(const DeferredSignals&) = delete;
    DeferredSignals& operator=(const DeferredSignals&) = delete;
    ~DeferredSignals();
};

bool interrupted();

// Throws BACKLOG_STOPPED if a signal is waiting.
void stop_if_interrupted();

// Acts as if a deferred signal had come. For EPIPE, which comes alone if SIGPIPE is ignored.
void interrupt(int signal);

void die_if_interrupted();

// Sets what to undo if a signal kills before the work has unwound, or null. It runs in a handler.
void before_dying(void (*undo)());

}  // namespace backlog::cli
