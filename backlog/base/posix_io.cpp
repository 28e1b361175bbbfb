// The I/O interface on POSIX. Every name is resolved from the directory's descriptor and never
// through a symbolic link, so swapping a path after the open redirects nothing.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/descriptor.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/io.h"

namespace backlog {
namespace {

template <typename Result>
Result or_errno(Result result) {
    return result < 0 ? -errno : result;
}

Descriptor open_at(int directory, const char* name, int flags) {
    return Descriptor(::openat(directory, name, flags | O_CLOEXEC, 0600));
}

class PosixFile final : public RawFile {
public:
    explicit PosixFile(Descriptor file) : file_(std::move(file)) {}

    int64_t read(uint64_t offset, std::span<uint8_t> bytes) override {
        return or_errno(::pread(file_.get(), bytes.data(), bytes.size(), off_t(offset)));
    }
    int64_t write(uint64_t offset, std::span<const uint8_t> bytes) override {
        return or_errno(::pwrite(file_.get(), bytes.data(), bytes.size(), off_t(offset)));
    }
    int64_t size() override {
        struct stat status {};
        return ::fstat(file_.get(), &status) < 0 ? -errno : status.st_size;
    }
    int truncate(uint64_t bytes) override {
        return or_errno(::ftruncate(file_.get(), off_t(bytes)));
    }
    int sync() override { return or_errno(::fdatasync(file_.get())); }

private:
    Descriptor file_;
};

class PosixDirectory final : public RawDirectory {
public:
    PosixDirectory(std::string path, Descriptor directory)
        : path_(std::move(path)), directory_(std::move(directory)) {}

    int open(const std::string& name, Access access, std::unique_ptr<RawFile>& file) override {
        // O_NONBLOCK: a pipe in a file's place must fail its first read, not hang the open.
        const int flags = O_NOFOLLOW | O_NONBLOCK | (access == Access::read ? O_RDONLY : O_RDWR) |
                          (access == Access::create ? O_CREAT | O_EXCL : 0);
        Descriptor opened = open_at(directory_.get(), name.c_str(), flags);
        if (!opened) {
            return -errno;
        }
        file = std::make_unique<PosixFile>(std::move(opened));
        return 0;
    }
    int rename(const std::string& name, const std::string& new_name) override {
        const int directory = directory_.get();
        return or_errno(::renameat(directory, name.c_str(), directory, new_name.c_str()));
    }
    int remove(const std::string& name) override {
        return or_errno(::unlinkat(directory_.get(), name.c_str(), 0));
    }
    int list(std::vector<std::string>& names) override {
        const int again = ::openat(directory_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        const std::unique_ptr<DIR, int (*)(DIR*)> stream(again < 0 ? nullptr : ::fdopendir(again),
                                                         ::closedir);
        if (!stream) {
            const Descriptor unused(again);
            return -errno;
        }
        names.clear();
        for (errno = 0; const dirent* entry = ::readdir(stream.get()); errno = 0) {
            if (const std::string_view name = entry->d_name; name != "." && name != "..") {
                names.emplace_back(name);
            }
        }
        return -errno;
    }
    int sync() override { return or_errno(::fsync(directory_.get())); }
    int lock(bool wait) override { return directory_.lock(wait) ? 0 : -errno; }
    uint64_t random() override {
        uint64_t value = 0;
        if (::getentropy(&value, sizeof value) < 0) {
            fail_system("draw a random number for", path_);
        }
        // Always of full length as a varint, so that chance does not decide the size of a file.
        return value | uint64_t{1} << 63;
    }
    [[nodiscard]] const std::string& path() const override { return path_; }

private:
    std::string path_;
    Descriptor directory_;
};

// The directory's own name must be durable before a commit inside it can be.
void sync_parent(int directory, const std::string& path) {
    const Descriptor parent = open_at(directory, "..", O_RDONLY | O_DIRECTORY);
    if (parent && ::fsync(parent.get()) < 0) {
        fail_system("sync the parent of", path);
    }
}

[[noreturn]] void fail_to_open_index(int error, const std::string& path, Access access) {
    struct stat status {};
    if (error == ENOENT) {
        fail(BACKLOG_NOT_FOUND, "there is no index at ", path, ": no such directory");
    }
    if (access != Access::read && ::lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode)) {
        fail(BACKLOG_PERMISSION, path, " is a symbolic link; name the index's real directory");
    }
    if (error == ENOTDIR) {
        fail(BACKLOG_INVALID, path, " is not a directory, so it cannot hold an index");
    }
    fail_system("open", path, error);
}

}  // namespace

std::unique_ptr<RawDirectory> open_posix_directory(const std::string& given_path, Access access) {
    // A trailing slash would make the kernel follow a link in spite of O_NOFOLLOW.
    std::string path = given_path;
    while (path.size() > 1 && path.back() == '/') {
        path.pop_back();
    }
    if (access == Access::create && ::mkdir(path.c_str(), 0700) < 0 && errno != EEXIST) {
        fail_system("create", path);
    }
    const int flags = O_RDONLY | O_DIRECTORY | (access == Access::read ? 0 : O_NOFOLLOW);
    Descriptor directory = open_at(AT_FDCWD, path.c_str(), flags);
    if (!directory) {
        fail_to_open_index(errno, path, access);
    }
    struct stat status {};
    if (::fstat(directory.get(), &status) < 0) {
        fail_system("examine", path);
    }
    if (access != Access::read && status.st_uid != ::geteuid()) {
        fail(BACKLOG_PERMISSION, path, " belongs to user ", status.st_uid,
             "; only its owner may write an index there");
    }
    const int number = directory.get();
    auto opened = std::make_unique<PosixDirectory>(path, std::move(directory));
    // Whoever made an empty directory, its name may not be durable yet.
    if (std::vector<std::string> names;
        access == Access::create && opened->list(names) == 0 && names.empty()) {
        sync_parent(number, path);
    }
    return opened;
}

}  // namespace backlog
