// Checks what a C caller passes in, and what its callbacks return.
#pragma once

#include <backlog/backlog.hpp>

#include <span>
#include <string>

namespace backlog {

inline void require(bool holds, const char* otherwise) {
    if (!holds) {
        throw Error(BACKLOG_INVALID, otherwise);
    }
}

template <typename Value>
Value& required(Value* pointer, const char* name) {
    if (pointer == nullptr) [[unlikely]] {
        throw Error(BACKLOG_INVALID, std::string("`") + name + "` is null");
    }
    return *pointer;
}

// An empty one may be null.
template <typename Value>
std::span<const Value> array(const Value* first, size_t count, const char* name) {
    return {count == 0 ? first : &required(first, name), count};
}

// For the internal headers, whose structs never differ in size.
template <typename Struct>
const Struct& sized(const Struct* value, const char* name) {
    if (required(value, name).size != sizeof(Struct)) {
        throw Error(BACKLOG_INVALID,
                    std::string("`") + name + "` has the wrong size: set `size` to its sizeof");
    }
    return *value;
}

// Takes a callback's result.
inline void stop_if_asked(int stop) {
    if (stop != 0) {
        throw Error(BACKLOG_STOPPED, "a callback asked to stop");
    }
}

}  // namespace backlog
