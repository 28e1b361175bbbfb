// Has the kernel relocate block groups, and resize and remove devices. Nothing else in a shrink
// changes the volume, and the kernel makes each of these safe against a crash.
#pragma once

#include "btrfs/jobs/shrink/model.h"
#include "btrfs/mount/mount.h"

namespace backlog::btrfs::shrink {

class Relocator {
public:
    // Called a few times a second while the kernel works. If it throws, the work is cancelled.
    using Watch = std::function<void()>;

    explicit Relocator(const Mount& mount);

    // Each returns false if the kernel found no room, and throws for any other failure.
    [[nodiscard]] bool relocate(const Chunk& chunk, const Watch& watch) const;
    [[nodiscard]] bool resize(Goal goal, const Watch& watch) const;

private:
    using Request = std::function<int()>;

    [[nodiscard]] bool run(const char* action, const Request& start, const Request& cancel,
                           const Watch& watch) const;
    [[nodiscard]] int send_resize(const std::string& words) const;

    std::string path_;
    Descriptor directory_;
};

}  // namespace backlog::btrfs::shrink
