// What the entry points of the C API share.
#pragma once

#include "btrfs/query/volume.h"

#include <backlog/btrfs.h>

struct backlog_btrfs : backlog::btrfs::Volume {
    using Volume::Volume;

    std::string explanation;  // The last from backlog_btrfs_explain().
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
    return guard([&] {
        require(volume != nullptr, "the handle is null");
        volume->watch(std::ref(work));
    });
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

// Fills as much of a struct that can grow as the caller knows of.
template <typename Struct>
void fill(Struct* out, Struct value) {
    require(out != nullptr && out->size >= sizeof out->size, "set `size` to the struct's sizeof");
    value.size = out->size;
    std::memcpy(out, &value, std::min<size_t>(out->size, sizeof value));
}

}  // namespace backlog::btrfs
