// Byte strings, borrowed and owned.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

namespace backlog {

using Bytes = std::string_view;
using Buffer = std::vector<uint8_t>;
using Uuid = std::array<uint8_t, 16>;

// The same memory, as the core and the I/O interface take it, and back.
inline std::span<const uint8_t> as_octets(Bytes bytes) {
    return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}
inline Bytes as_bytes(std::span<const uint8_t> octets) {
    return {reinterpret_cast<const char*>(octets.data()), octets.size()};
}

inline Bytes copy_into(std::pmr::memory_resource& memory, Bytes bytes) {
    auto* kept = static_cast<char*>(memory.allocate(bytes.size(), 1));
    return {kept, bytes.copy(kept, bytes.size())};
}

}  // namespace backlog
