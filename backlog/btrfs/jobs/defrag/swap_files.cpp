// /proc/swaps has the form of a mount table, escapes included: a path, and then its type.
#include "btrfs/jobs/defrag/swap_files.h"

#include <fcntl.h>

namespace backlog::btrfs::defrag {

std::vector<FileId> active_swap_files(const Mount& mount) {
    std::vector<FileId> found;
    for (const MountEntry& entry : read_mount_entries("/proc/swaps")) {
        if (entry.target != "file") {
            continue;
        }
        const Descriptor file =
            try_open_path(entry.source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        int mount_id = 0;
        if (file && is_on_volume(mount, file.get())) {
            const FileId id = file_id_at(file.get(), "", mount_id).value_or(FileId{});
            found.push_back({id.subvolume, id.inode});
        }
    }
    return found;
}

}  // namespace backlog::btrfs::defrag
