// Checks what a C caller passes to a planning call.
#pragma once

#include <backlog/backlog.hpp>

#include <span>
#include <string>

namespace backlog::plan {

template <typename Value>
Value& required(Value* pointer, const char* name) {
    if (pointer == nullptr) {
        throw Error(BACKLOG_INVALID, std::string(name) + " must not be null");
    }
    return *pointer;
}

template <typename Value>
std::span<const Value> array(const Value* first, size_t count, const char* name) {
    return {count == 0 ? first : &required(first, name), count};
}

// This part of the API is unstable, so a struct of another size is of another release.
template <typename Struct>
const Struct& sized(const Struct* value, const char* name) {
    if (required(value, name).size != sizeof(Struct)) {
        throw Error(BACKLOG_INVALID, std::string(name) +
                                         " has the wrong size: set `size` to its sizeof, and "
                                         "build against this release's plan.h");
    }
    return *value;
}

// Takes what a host's callback returned.
inline void go_on(int returned) {
    if (returned != 0) {
        throw Error(BACKLOG_STOPPED, "a callback stopped the planning");
    }
}

}  // namespace backlog::plan
