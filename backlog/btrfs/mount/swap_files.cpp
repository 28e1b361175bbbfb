// Opens each swap file, to see whether it is on the volume.
#include "btrfs/mount/swap_files.h"

#include "btrfs/mount/mount_table.h"

#include <fcntl.h>

namespace backlog::btrfs {

std::vector<FileId> active_swap_files(const Mount& mount) {
    std::vector<FileId> found;
    for (const std::string& path : list_swap_files()) {
        const Descriptor file = try_open_path(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        int mount_id = 0;
        if (file && is_on_volume(mount, file.get())) {
            const FileId id = file_id_at(file.get(), "", mount_id).value_or(FileId{});
            found.push_back({id.subvolume, id.inode});
        }
    }
    return found;
}

}  // namespace backlog::btrfs
