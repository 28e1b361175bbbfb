// Inline C++20 conveniences over btrfs.h. Like those of backlog.hpp, they may change.
#pragma once

#include <backlog/btrfs.h>
#include <backlog/backlog.hpp>

#include <vector>

namespace backlog {

// By holder id.
inline std::vector<const backlog_btrfs_subvolume*> subvolumes(const backlog_btrfs* volume) {
    std::vector<const backlog_btrfs_subvolume*> all(backlog_btrfs_subvolume_count(volume));
    for (uint32_t holder = 0; holder < all.size(); ++holder) {
        all[holder] = backlog_btrfs_subvolume_of(volume, holder);
    }
    return all;
}

// Calls visit(const backlog_btrfs_subvolume&) for each of the holders.
template <typename Visit>
void for_each_subvolume(const backlog_btrfs* volume, std::span<const backlog_holder_span> holders,
                        Visit&& visit) {
    for (const backlog_holder_span& span : holders) {
        for (uint32_t holder = span.first; holder < span.end; ++holder) {
            visit(*backlog_btrfs_subvolume_of(volume, holder));
        }
    }
}

inline bool is_read_only(const backlog_btrfs_subvolume& subvolume) {
    return (subvolume.flags & BACKLOG_BTRFS_SUBVOLUME_READ_ONLY) != 0;
}

// Calls visit(spans, path) for each path of `inode` and the holders that agree on it. The path is
// null for those in which it is unlinked.
template <typename Visit>
void for_each_path(backlog_btrfs* volume, uint64_t inode,
                   std::span<const backlog_holder_span> holders, uint32_t flags, Visit&& visit) {
    auto take = [&](const backlog_btrfs_naming* naming) {
        const std::span agreeing(naming->spans, naming->span_count);
        if (naming->path_count == 0) {
            visit(agreeing, static_cast<const char*>(nullptr));
        }
        for (const char* path : std::span(naming->paths, naming->path_count)) {
            visit(agreeing, path);
        }
    };
    Callback callback(take);
    callback.finish(backlog_btrfs_paths(volume, inode, holders.data(), holders.size(), flags,
                                        decltype(callback)::call, &callback));
}

}  // namespace backlog
