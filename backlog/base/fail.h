// Throws a backlog::Error whose message is its arguments, joined.
#pragma once

#include <backlog/backlog.hpp>

#include <string>
#include <string_view>
#include <type_traits>

namespace backlog {

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(backlog_status status, const Parts&... parts) {
    std::string message;
    auto append = [&]<typename Part>(const Part& part) {
        if constexpr (std::is_convertible_v<const Part&, std::string_view>) {
            message += part;
        } else {
            message += std::to_string(static_cast<uint64_t>(part));
        }
    };
    (append(parts), ...);
    throw Error(status, message);
}

template <typename... Parts>
[[noreturn]] void fail_damaged(const std::string& path, const Parts&... parts) {
    fail(BACKLOG_DAMAGED, path, " is damaged: ", parts...,
         "; rebuild the index, or restore it from a copy");
}

}  // namespace backlog
