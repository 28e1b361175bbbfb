// The store's numbers, each with a type of its own so that they cannot be swapped.
#pragma once

#include <cstdint>

namespace backlog {

// The host's name for a line. It may be used again.
enum class LineId : uint64_t {};

// The number that records carry. It is never used again, so a new line cannot meet the records of
// a dropped one.
enum class LineNumber : uint64_t { none = 0 };

// A checkpoint, and the version of a line that it closed.
enum class Checkpoint : uint64_t { none = 0, head = UINT64_MAX };

// Runs and files are numbered from one counter, in the order in which they are written.
enum class Serial : uint64_t { none = 0 };

template <typename Number>
constexpr uint64_t raw(Number number) {
    return static_cast<uint64_t>(number);
}

template <typename Number>
constexpr Number successor(Number number) {
    return Number{raw(number) + 1};
}

// The addresses from `first` to `last`, both included, so that the range of all addresses exists.
struct Addresses {
    uint64_t first = 0;
    uint64_t last = UINT64_MAX;

    [[nodiscard]] bool contains(uint64_t address) const {
        return first <= address && address <= last;
    }
    [[nodiscard]] bool overlaps(Addresses other) const {
        return first <= other.last && other.first <= last;
    }
};

}  // namespace backlog
