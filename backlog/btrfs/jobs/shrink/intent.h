// A note, in the database, that a shrink has begun and not ended.
//
// A half-done job has used up some of its margin, so a fresh plan might refuse to finish it. The
// note is only a hint: it is an empty file whose name says it all, and losing it loses no data.
#pragma once

#include "btrfs/jobs/shrink/model.h"
#include "btrfs/view/volume.h"

#include <fcntl.h>
#include <unistd.h>

namespace backlog::btrfs::shrink {

class Intent {
public:
    Intent(const Volume& volume, Goal goal)
        : directory_(volume.directory().pinned_path()),
          path_(directory_ + "/" + prefix + std::to_string(goal.device) + "-" +
                std::to_string(goal.size)) {}

    [[nodiscard]] bool is_noted() const { return path_exists(path_); }

    void note() const { try_open_path(path_, O_WRONLY | O_CREAT | O_EXCL); }

    // Also forgets jobs that were given up.
    void forget_all() const {
        for (const std::string& name : list_directory(directory_)) {
            if (name.starts_with(prefix)) {
                ::unlink((directory_ + "/" + name).c_str());
            }
        }
    }

private:
    static constexpr const char* prefix = "shrinking-v1-";

    std::string directory_;
    std::string path_;
};

}  // namespace backlog::btrfs::shrink
