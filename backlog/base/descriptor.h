// File descriptors, and what a failed system call means to a caller.
#pragma once

#include <backlog/backlog.h>

#include <unistd.h>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace backlog {

// Never one of the statuses that promise that nothing has changed.
inline backlog_status status_of_errno(int number) {
    switch (number) {
    case EACCES:
    case EPERM:
    case EROFS:
        return BACKLOG_PERMISSION;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return BACKLOG_NO_SPACE;
    case ENOMEM:
        return BACKLOG_NO_MEMORY;
    default:
        return BACKLOG_IO;
    }
}

// "cannot <action> <path>: <reason>". The remedy depends on whose file it is.
inline std::string describe_failure(const char* action, const std::string& path, int number) {
    return std::string("cannot ") + action + " " + path + ": " +
           std::generic_category().message(number);
}

// Takes what open() returned, even a failure. Closing leaves errno as it was.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) {
            const int saved = errno;
            ::close(number_);
            errno = saved;
        }
    }

    [[nodiscard]] int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

}  // namespace backlog
