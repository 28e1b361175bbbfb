// The entry points of btrfs_defrag.h.
#include "btrfs/jobs/defrag/defragmentation.h"
#include "btrfs/view/handle.h"

#include <sys/statvfs.h>

namespace backlog::btrfs::defrag {
namespace {

const Mount& mount_of(const Volume& volume) {
    require(volume.mount() != nullptr,
            "only a mounted volume can be defragmented; mount it, and name the mount point");
    return *volume.mount();
}

void require_changeable(const Volume& volume) {
    struct statvfs status {};
    if (::fstatvfs(mount_of(volume).descriptor(), &status) == 0 &&
        (status.f_flag & ST_RDONLY) != 0) {
        throw Error(BACKLOG_PERMISSION,
                    mount_of(volume).path() + " is mounted read-only; name a writable mount");
    }
    // The index would have old addresses and the files new ones, and owners would be missed.
    if ((volume.summary().conditions & BACKLOG_BTRFS_CONDITION_RELOCATING) != 0) {
        throw Error(BACKLOG_BUSY, "a balance or shrink is under way; run this when it has ended");
    }
}

// Where a journal may be. A new one goes to the first, which outlasts a temporary index.
std::array<std::string, 2> journal_paths(const Volume& volume) {
    std::array paths{volume.directory().pinned_path() + "/btrfs.defrag",
                     "/run/backlog-" + uuid_text(mount_of(volume).kernel_uuid()) + ".defrag"};
    if (volume.directory().is_temporary()) {
        std::swap(paths[0], paths[1]);
    }
    return paths;
}

// Returns whether some work is still blocked.
bool resume(Volume& volume, const std::string& path) {
    LiveFiles files(mount_of(volume));
    Mover mover(files, path, volume.view().inventory.sector_bytes, volume.reporter());
    if (!mover.journal().unfinished().empty()) {
        volume.reporter().notice("finishing a defragmentation that was interrupted");
        mover.resume();
    }
    std::set<std::string> reasons;
    for (const auto& [owner, reason] : mover.faults()) {
        if (reasons.insert(reason).second) {
            volume.reporter().notice("of that, inode " + std::to_string(owner.second) +
                                     " is unfinished: " + reason);
        }
    }
    return !mover.journal().unfinished().empty();
}

}  // namespace
}  // namespace backlog::btrfs::defrag

using namespace backlog;
using namespace backlog::btrfs;
using namespace backlog::btrfs::defrag;

backlog_status backlog_btrfs_resume_defrag(backlog_btrfs* volume, int* blocked) {
    return serve(volume, [&] {
        required(blocked, "blocked");
        require_changeable(*volume);
        *blocked = 0;
        for (const std::string& path : journal_paths(*volume)) {
            if (path_exists(path)) {
                *blocked |= resume(*volume, path) ? 1 : 0;
                volume->refresh();
            }
        }
    });
}

backlog_status backlog_btrfs_plan_defrag(backlog_btrfs* volume,
                                         const backlog_btrfs_defrag_request* request,
                                         backlog_btrfs_defrag** plan) {
    return serve(volume, [&] {
        required(plan, "plan");
        sized(request, "request");
        array(request->paths, request->path_count, "paths");
        auto made = std::make_unique<Defragmentation>(volume->view(), mount_of(*volume),
                                                      volume->reporter(), *request);
        made->interrupted = std::ranges::any_of(journal_paths(*volume), path_exists) ? 1 : 0;
        *plan = made.release();
    });
}

backlog_status backlog_btrfs_apply_defrag(backlog_btrfs* volume, backlog_btrfs_defrag* plan) {
    return serve(volume, [&] {
        auto* made = static_cast<Defragmentation*>(plan);
        require(made != nullptr && made->is_of(volume->view()),
                "the plan is null, or older than the volume's last refresh");
        require_changeable(*volume);
        made->apply(journal_paths(*volume).front());
    });
}

void backlog_btrfs_defrag_free(backlog_btrfs_defrag* plan) {
    delete static_cast<Defragmentation*>(plan);
}
