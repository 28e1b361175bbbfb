// Makes one of the library's allocations fail. Only code inside an Armed scope counts.
#pragma once

#include <cstdint>
#include <utility>

namespace backlog::test {

struct AllocationFaults {
    // The allocation that brings this to 0 throws. While it is 0, none does.
    static inline thread_local uint64_t countdown = 0;
    static inline thread_local bool armed = false;

    class Armed {
    public:
        explicit Armed(bool now) : before_(std::exchange(armed, now)) {}
        Armed(const Armed&) = delete;
        Armed& operator=(const Armed&) = delete;
        ~Armed() { armed = before_; }

    private:
        bool before_;
    };
};

}  // namespace backlog::test
