// What the entry points of the C API share.
#pragma once

#include "api/growth.h"
#include "btrfs/volume/volume.h"

#include <backlog/btrfs.h>

struct backlog_btrfs : backlog::btrfs::Volume {
    using Volume::Volume;

    std::string explanation;  // The last from backlog_btrfs_explain().
    uint32_t calls = 0;       // Those under way: more than one only inside a callback.
};

namespace backlog::btrfs {

inline void require(bool holds, const char* demand) {
    if (!holds) {
        throw Error(BACKLOG_INVALID, demand);
    }
}

// Runs `work` at the C boundary, on a handle whose index may be incomplete.
template <typename Work>
backlog_status serve_even_partial(backlog_btrfs* volume, Work&& work) noexcept {
    if (volume == nullptr) {
        return backlog_error_set(BACKLOG_INVALID, "the handle is null");
    }
    ++volume->calls;
    const backlog_status status = guard([&] { volume->watch(std::ref(work)); });
    --volume->calls;
    return status;
}

// The same for all other work, which an incomplete index would lead astray.
template <typename Work>
backlog_status serve(backlog_btrfs* volume, Work&& work) noexcept {
    return serve_even_partial(volume, [&] {
        volume->require_complete();
        work();
    });
}

// Takes a callback's result.
inline void obey(int stop) {
    if (stop != 0) {
        throw Error(BACKLOG_STOPPED, "a callback asked to stop");
    }
}

}  // namespace backlog::btrfs
