// Turns the paths that a user names into files, following no symbolic link on the way or below.
#pragma once

#include "base/reporter.h"
#include "btrfs/mount/live_files.h"

#include <span>

namespace backlog::btrfs::defrag {

struct NamedFile {
    std::string path;
    FileId id;
    const char* fault = nullptr;  // Why it cannot be handled. It then has no id.
};

// A directory stands for the regular files below it, by inode, short of other subvolumes and
// mounts. Throws if a path is missing, leads through a link, or is on another file system.
[[nodiscard]] std::vector<NamedFile> find_named_files(const LiveFiles& files,
                                                      std::span<const char* const> paths,
                                                      const Reporter& reporter);

}  // namespace backlog::btrfs::defrag
