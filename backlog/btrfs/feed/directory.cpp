// Creates, checks and locks databases.
#include "btrfs/feed/directory.h"

#include "btrfs/catalog/catalog.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <ctime>
#include <filesystem>

namespace backlog::btrfs {
namespace {

constexpr const char* index_name = "/btrfs.index";
constexpr const char* catalog_name = "/btrfs.catalog";
constexpr const char* temporary_prefix = "backref-query.temporary.";

const char* name_of(DatabaseDirectory::Mark mark) {
    return mark == DatabaseDirectory::Mark::condemned ? "/btrfs.rebuild" : "/btrfs.writing";
}

void make_directory(const std::string& path, const std::string& shown) {
    try {
        if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
            fail_system("create", shown);
        }
    } catch (const Error& error) {
        blame_unwritable(shown, error);
        throw;
    }
}

void make_directories(const std::string& path) {
    if (path_exists(path)) {
        return;
    }
    make_directories(parent_path(path));
    make_directory(path, path);
}

// Whether another user could put something else in the place of `path`.
bool is_exposed(std::string path) {
    while (path != "/") {
        path = parent_path(path);
        struct stat status {};
        if (path == "." || ::stat(path.c_str(), &status) != 0 ||
            (status.st_uid != 0 && status.st_uid != ::geteuid()) ||
            ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && (status.st_mode & S_ISVTX) == 0)) {
            return true;
        }
    }
    return false;
}

[[noreturn]] void refuse(backlog_status status, const std::string& path, const char* why) {
    throw CausedError(
        status, BACKLOG_BTRFS_CAUSE_DATABASE,
        fmt::format("{} {}; keep the index in a new or empty directory of your own", path, why));
}

// Opens a directory that must be the user's own, and not a link.
Descriptor open_own(const std::string& path, const std::string& shown, struct stat& status) {
    Descriptor directory = try_open_path(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    const int error = errno;
    if ((directory ? ::fstat(directory.get(), &status) : ::lstat(path.c_str(), &status)) != 0) {
        fail_open(shown);
    }
    if (S_ISLNK(status.st_mode)) {
        refuse(BACKLOG_PERMISSION, shown, "is a symbolic link");
    }
    if (!S_ISDIR(status.st_mode)) {
        refuse(BACKLOG_INVALID, shown, "is not a directory");
    }
    if (status.st_uid != ::geteuid()) {
        refuse(BACKLOG_PERMISSION, shown, "belongs to another user");
    }
    if (!directory) {
        fail_open(shown, error);
    }
    return directory;
}

void remove_database(const std::string& path) {
    const std::string catalog = path + catalog_name;
    static_cast<void>(backlog_destroy((path + index_name).c_str()));
    static_cast<void>(guard([&] {
        Directory segments(open_directory(catalog, Access::write));
        remove_stray_segments(segments, {});
    }));
    for (const auto mark : {DatabaseDirectory::Mark::condemned, DatabaseDirectory::Mark::untidy}) {
        ::unlink((path + name_of(mark)).c_str());
    }
    ::rmdir((path + index_name).c_str());
    ::rmdir(catalog.c_str());
    ::rmdir(path.c_str());
}

// A temporary index is in use while its catalog is locked. The others belong to killed processes,
// unless they are so new that the lock is yet to come.
void remove_abandoned(const std::string& parent) {
    constexpr time_t grace_seconds = 10;
    for (const std::string& name : list_directory(parent)) {
        const std::string path = fmt::format("{}/{}", parent, name);
        struct stat status {};
        if (!name.starts_with(temporary_prefix) || ::lstat(path.c_str(), &status) != 0 ||
            !S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() ||
            status.st_mtime > ::time(nullptr) - grace_seconds) {
            continue;
        }
        Descriptor catalog = try_open_path(path + catalog_name, O_RDONLY | O_DIRECTORY);
        if (catalog && catalog.lock(false)) {
            remove_database(path);
        }
    }
}

}  // namespace

void blame_unwritable(const std::string& path, const Error& error) {
    const Bytes message = error.what();
    const bool is_full = error.status() == BACKLOG_NO_SPACE;
    if ((is_full || error.status() == BACKLOG_PERMISSION) && message.starts_with("cannot ") &&
        message.find(path) != Bytes::npos && CausedError::causes_of(error) == 0) {
        throw CausedError(
            error.status(), BACKLOG_BTRFS_CAUSE_DATABASE,
            fmt::format("the directory for the index is {}: {}{} name another directory",
                        is_full ? "full" : "not writable", message,
                        message.find("; ") != Bytes::npos ? ", or" : ";"));
    }
}

bool DatabaseDirectory::recognise(const std::string& path) {
    return path_exists(path + index_name) || path_exists(path + catalog_name);
}

DatabaseDirectory::DatabaseDirectory(std::string path, bool create) : path_(std::move(path)) {
    // Either ending would have a link followed.
    while (path_.size() > 1 && (path_.ends_with('/') || path_.ends_with("/."))) {
        path_.pop_back();
    }
    if (create) {
        make_directories(path_);
    }
    struct stat status {};
    descriptor_ = open_own(path_, path_, status);
    const std::string by_descriptor = fmt::format("/proc/self/fd/{}/.", descriptor_.get());
    const bool has_proc = path_exists(by_descriptor);
    pinned_path_ = real_path(has_proc ? by_descriptor : path_);
    if (has_proc && is_exposed(pinned_path_)) {
        pinned_path_ = by_descriptor;
    }
    // In this order, another process that is creating the parts cannot make them look foreign.
    if (!list_directory(pinned_path_).empty() && !recognise(pinned_path_)) {
        refuse(BACKLOG_INVALID, path_, "is not the database of a btrfs volume, and is not empty");
    }
    if (create && (status.st_mode & S_ISVTX) != 0) {
        refuse(BACKLOG_INVALID, path_, "is shared with other users");
    }
    const bool is_private = (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
    const auto check_parts = [&] {
        for (const char* part : {catalog_name, index_name}) {
            if (path_exists(pinned_path_ + part)) {
                static_cast<void>(open_own(pinned_path_ + part, path_ + part, status));
            }
        }
    };
    check_parts();
    if (!create) {
        return;
    }
    if (!is_private && ::fchmod(descriptor_.get(), S_IRWXU) != 0) {
        fail_system("protect", path_);
    }
    for (const char* part : {catalog_name, index_name}) {
        make_directory(pinned_path_ + part, path_ + part);
    }
    // Until the directory was private, others could still add to it.
    check_parts();
}

DatabaseDirectory DatabaseDirectory::temporary() {
    const char* runtime = ::secure_getenv("XDG_RUNTIME_DIR");
    for (const char* parent : {"/dev/shm", runtime != nullptr ? runtime : "/run", "/run", "/tmp"}) {
        struct statfs system {};
        std::string path = fmt::format("{}/{}XXXXXX", parent, temporary_prefix);
        if (::statfs(parent, &system) != 0 || system.f_type != TMPFS_MAGIC ||
            ::mkdtemp(path.data()) == nullptr) {
            continue;
        }
        DatabaseDirectory directory(path, true);
        directory.temporary_lock_ = open_path(directory.catalog_path(), O_RDONLY | O_DIRECTORY);
        directory.temporary_lock_.lock(true);
        remove_abandoned(parent);
        return directory;
    }
    throw CausedError(BACKLOG_NOT_FOUND, BACKLOG_BTRFS_CAUSE_DATABASE,
                      "there is no tmpfs for a temporary index; name a directory on another disk");
}

DatabaseDirectory DatabaseDirectory::temporary_copy() const {
    DatabaseDirectory copy = temporary();
    const Descriptor held = lock(true);
    std::error_code error;
    for (const char* part : {catalog_name, index_name}) {
        if (!error && !has(Mark::condemned)) {
            std::filesystem::copy(pinned_path_ + part, copy.pinned_path_ + part, error);
        }
    }
    // The original may be on a failing disk, and is only a head start.
    return error ? temporary() : std::move(copy);
}

DatabaseDirectory::~DatabaseDirectory() {
    if (is_temporary()) {
        // If memory runs out, the next temporary index sweeps this one away.
        static_cast<void>(guard([&] { remove_database(path_); }));
    }
}

std::string DatabaseDirectory::index_path() const {
    return pinned_path_ + index_name;
}

std::string DatabaseDirectory::catalog_path() const {
    return pinned_path_ + catalog_name;
}

std::unique_ptr<Directory> DatabaseDirectory::open_catalog(Access access) const {
    return std::make_unique<Directory>(open_directory(catalog_path(), access));
}

std::string DatabaseDirectory::readable(std::string message) const {
    if (pinned_path_.starts_with("/proc/")) {
        for (size_t at = 0; (at = message.find(pinned_path_, at)) != std::string::npos;
             at += path_.size()) {
            message.replace(at, pinned_path_.size(), path_);
        }
    }
    return message;
}

Descriptor DatabaseDirectory::lock(bool wait) const {
    Descriptor held = open_path(pinned_path_, O_RDONLY | O_DIRECTORY);
    while (!held.lock(wait)) {
        if (errno == EWOULDBLOCK) {
            return {};
        }
        if (errno != EINTR) {
            fail_system("lock", path_);
        }
    }
    return held;
}

void DatabaseDirectory::set(Mark mark, bool present) const {
    // A failure only means that damage is found once more, or that strays wait for the next write.
    const std::string path = pinned_path_ + name_of(mark);
    if (present) {
        static_cast<void>(try_open_path(path, O_WRONLY | O_CREAT | O_EXCL));
    } else {
        ::unlink(path.c_str());
    }
}

bool DatabaseDirectory::has(Mark mark) const {
    return path_exists(pinned_path_ + name_of(mark));
}

}  // namespace backlog::btrfs
