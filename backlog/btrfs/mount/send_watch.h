// Looks out for `btrfs send` and `btrfs receive` on a volume.
//
// The kernel fails a send that starts while one of its snapshots is being deduplicated into, and
// has no way to ask whether one is about to. But the program takes a moment to get that far.
#pragma once

#include "btrfs/mount/mount.h"

#include <chrono>
#include <deque>

namespace backlog::btrfs {

class SendWatch {
public:
    explicit SendWatch(const Mount& mount) : mount_(mount) {}

    // "send" or "receive" from when one has been seen, and until then null. Takes microseconds.
    const char* seen();

private:
    using Clock = std::chrono::steady_clock;

    void inspect(const std::string& process);

    const Mount& mount_;
    const char* seen_ = nullptr;
    uint64_t last_process_ = 0;
    Clock::time_point next_full_scan_;
    // A process is forked some time before it runs the program that it is for.
    std::deque<std::pair<uint64_t, Clock::time_point>> young_;
};

}  // namespace backlog::btrfs
