// Small operations on paths within a volume, which have no leading slash.
#pragma once

#include "btrfs/view/handle.h"

#include <backlog/btrfs_space.hpp>

#include <string>
#include <string_view>

namespace backlog::btrfs {

// "a" for "a/b", and empty for "a".
inline std::string_view directory_of(std::string_view path) {
    const size_t slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

// Whether `path` is `top` or lies below it. Everything lies below the empty path.
inline bool is_within(std::string_view path, std::string_view top) {
    return top.empty() ||
           (path.starts_with(top) && (path.size() == top.size() || path[top.size()] == '/'));
}

inline Tree tree_of(const Volume& volume, uint32_t holder) {
    return {*volume.view().catalog, volume.view().by_holder[holder]->root.tree};
}

// Whether `path` is one of the file's names within its subvolume.
inline bool has_path(Volume& volume, backlog_file file, const std::string& path) {
    const backlog_holder_span holder{file.holder, file.holder + 1};
    return std::ranges::count(volume.find_paths(file.inode, {&holder, 1}, true).front().paths,
                              path) != 0;
}

}  // namespace backlog::btrfs
