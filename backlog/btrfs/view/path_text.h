// Small operations on paths within a volume, which have no leading slash.
#pragma once

#include <algorithm>
#include <string_view>

namespace backlog::btrfs {

// "a" for "a/b", and empty for "a".
inline std::string_view directory_of(std::string_view path) {
    const size_t slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

// "b" for "a/b".
inline std::string_view last_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

// Gives "a" for "a/b", and leaves "b".
inline std::string_view take_name(std::string_view& path) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    return name;
}

// Whether `path` is `top` or lies below it. Everything lies below the empty path.
inline bool is_within(std::string_view path, std::string_view top) {
    return top.empty() ||
           (path.starts_with(top) && (path.size() == top.size() || path[top.size()] == '/'));
}

}  // namespace backlog::btrfs
