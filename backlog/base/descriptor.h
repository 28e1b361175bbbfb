// An open file, closed with this object.
#pragma once

#include <sys/file.h>
#include <unistd.h>
#include <cerrno>
#include <utility>

namespace backlog {

// Takes what open() returned, even a failure. Closing leaves errno as it was.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept
        : number_(std::exchange(other.number_, -1)), locker_(other.locker_) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        std::swap(locker_, other.locker_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) {
            const int saved = errno;
            // Closing would leave it locked for as long as a forked child has its copy.
            if (locker_ != 0 && locker_ == ::getpid()) {
                ::flock(number_, LOCK_UN);
            }
            ::close(number_);
            errno = saved;
        }
    }

    [[nodiscard]] int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

    // Takes an exclusive flock(), until this object ends. A failure sets errno.
    bool lock(bool wait) {
        locker_ = ::getpid();
        return ::flock(number_, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0;
    }

private:
    int number_ = -1;
    pid_t locker_ = 0;
};

}  // namespace backlog
