// Structs of the C API that begin with `size`, as a program of any release may pass them.
#pragma once

#include <backlog/backlog.hpp>

#include <algorithm>
#include <cstring>

namespace backlog {

// Every release's struct is a whole number of these, so no size that passes cuts a field in two.
template <typename Struct>
size_t checked_size(const Struct* given, const char* name) {
    if (given == nullptr) {
        throw Error(BACKLOG_INVALID, std::string("the ") + name + " is null");
    }
    // The caller's struct may be shorter than ours, so it is read only as bytes.
    uint32_t size = 0;
    std::memcpy(&size, given, sizeof size);
    if (size == 0 || size % alignof(Struct) != 0) {
        throw Error(BACKLOG_INVALID, std::string("set the `size` of ") + name + " to its sizeof");
    }
    return size;
}

// Fields that the caller does not know are zero. Those that we do not know must be.
template <typename Options>
Options read_growable(const Options* given, const char* name, uint32_t known_flags) {
    Options options{};
    if (given == nullptr) {
        return options;
    }
    const std::span bytes(reinterpret_cast<const uint8_t*>(given), checked_size(given, name));
    const size_t known_bytes = std::min(bytes.size(), sizeof options);
    std::memcpy(&options, bytes.data(), known_bytes);
    if ((options.flags & ~known_flags) != 0 ||
        std::ranges::any_of(bytes.subspan(known_bytes), [](uint8_t byte) { return byte != 0; })) {
        throw Error(BACKLOG_UNSUPPORTED, "an option is unknown to this release; upgrade Backlog");
    }
    return options;
}

// Fills in the fields that both sides know.
template <typename Struct>
void fill_growable(Struct* out, const char* name, Struct value) {
    value.size = static_cast<uint32_t>(checked_size(out, name));
    std::memcpy(out, &value, std::min<size_t>(value.size, sizeof value));
}

}  // namespace backlog
