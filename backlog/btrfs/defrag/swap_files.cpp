// /proc/swaps has the form of a mount table, escapes included: a path, and then its type.
#include "btrfs/defrag/swap_files.h"

#include <fcntl.h>
#include <mntent.h>
#include <climits>
#include <memory>

namespace backlog::btrfs::defrag {

std::vector<FileId> active_swap_files(const Mount& mount) {
    const auto close = [](FILE* open) { ::endmntent(open); };
    const std::unique_ptr<FILE, decltype(close)> table(::setmntent("/proc/swaps", "re"));
    std::vector<char> line(4 * PATH_MAX);
    std::vector<FileId> found;
    mntent entry{};
    while (table && ::getmntent_r(table.get(), &entry, line.data(), 4 * PATH_MAX) != nullptr) {
        if (Bytes(entry.mnt_dir) != "file") {
            continue;
        }
        const Descriptor file =
            Descriptor::try_open(entry.mnt_fsname, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        int mount_id = 0;
        if (file && is_on_volume(mount, file.get())) {
            const FileId id = file_id_at(file.get(), "", mount_id).value_or(FileId{});
            found.push_back({id.subvolume, id.inode});
        }
    }
    return found;
}

}  // namespace backlog::btrfs::defrag
