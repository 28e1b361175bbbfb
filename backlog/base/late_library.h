// Calls into shared libraries that few commands need. Loading them at every start would take a
// good part of a short command's time, so each is loaded at its first call, and stays.
#pragma once

#include "base/fail.h"

#include <dlfcn.h>

namespace backlog {

[[nodiscard]] inline void* find_late(const char* library, const char* function) {
    void* const loaded = ::dlopen(library, RTLD_LAZY);
    void* const found = loaded != nullptr ? ::dlsym(loaded, function) : nullptr;
    if (found == nullptr) {
        fail(BACKLOG_UNSUPPORTED, "cannot load the library ", library, ": ", ::dlerror());
    }
    return found;
}

}  // namespace backlog

// A pointer to `function`, of the type that its header declares.
#define BACKLOG_LATE(library, function)                                                        \
    ([] {                                                                                      \
        static auto* const found =                                                             \
            reinterpret_cast<decltype(&(function))>(::backlog::find_late(library, #function)); \
        return found;                                                                          \
    }())
