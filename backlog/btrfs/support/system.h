// File descriptors, and failed system calls as errors.
#pragma once

#include "btrfs/support/bytes.h"

#include <cerrno>
#include <string>
#include <utility>
#include <vector>

namespace backlog::btrfs {

[[nodiscard]] backlog_status status_of_errno(int number);

// Throws "cannot <action> <path>: <reason>", with a remedy where the reason has one.
[[noreturn]] void fail_system(const char* action, const std::string& path, int number = errno);

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    // Adds O_CLOEXEC. A file that it creates is private.
    static Descriptor open(const std::string& path, int flags);
    // The same, but a failure gives a closed descriptor and leaves errno set.
    static Descriptor try_open(const std::string& path, int flags);

    [[nodiscard]] int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

    // Fills the buffer. Returns 0, an errno, or ENODATA if the file ends first.
    [[nodiscard]] int read_at(uint64_t offset, char* buffer, size_t length) const;
    // Writes all the bytes. Returns 0 or an errno.
    [[nodiscard]] int write_at(uint64_t offset, Bytes bytes) const;

private:
    int number_ = -1;
};

[[nodiscard]] bool path_exists(const std::string& path);

// The names in a directory, or none if it cannot be read.
[[nodiscard]] std::vector<std::string> list_directory(const std::string& path);

void sync_directory(const std::string& path);

// The absolute path without symbolic links, or an empty string with errno set.
[[nodiscard]] std::string real_path(const std::string& path);

// "a/b" for "a/b/c", "/" for "/a", and "." for "a".
[[nodiscard]] std::string parent_path(const std::string& path);

[[nodiscard]] std::string uuid_text(const Uuid& uuid);

}  // namespace backlog::btrfs
