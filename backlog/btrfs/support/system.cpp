// File descriptors, and failed system calls as errors.
#include "btrfs/support/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <climits>
#include <memory>
#include <system_error>

namespace backlog::btrfs {

backlog_status status_of_errno(int number) {
    switch (number) {
    case ENOENT:
    case ENOTDIR:
        return BACKLOG_NOT_FOUND;
    case EACCES:
    case EPERM:
    case EROFS:
        return BACKLOG_PERMISSION;
    case ENOSPC:
    case EDQUOT:
        return BACKLOG_NO_SPACE;
    case ENOMEM:
        return BACKLOG_NO_MEMORY;
    default:
        return BACKLOG_IO;
    }
}

void fail_system(const char* action, const std::string& path, int number) {
    const char* remedy = "";
    if (number == EACCES || number == EPERM) {
        remedy = "; run as root, or as a user who has access to it";
    } else if (number == ENOENT || number == ENOTDIR) {
        remedy = "; check the path";
    } else if (number == ENOSPC || number == EDQUOT || number == EROFS) {
        remedy = "; keep the index on a writable file system with free space (--db)";
    }
    throw Error(status_of_errno(number),
                fmt::format("cannot {} {}: {}{}", action, path,
                            std::generic_category().message(number), remedy));
}

Descriptor::~Descriptor() {
    if (number_ >= 0) {
        const int saved = errno;
        ::close(number_);
        errno = saved;
    }
}

Descriptor Descriptor::try_open(const std::string& path, int flags) {
    return Descriptor(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

Descriptor Descriptor::open(const std::string& path, int flags) {
    Descriptor descriptor = try_open(path, flags);
    if (!descriptor) {
        fail_system("open", path);
    }
    return descriptor;
}

int Descriptor::read_at(uint64_t offset, char* buffer, size_t length) const {
    while (length > 0) {
        const ssize_t got = ::pread(number_, buffer, length, static_cast<off_t>(offset));
        if (got == 0) {
            return ENODATA;
        }
        if (got > 0) {
            buffer += got;
            offset += got;
            length -= got;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int Descriptor::write_at(uint64_t offset, Bytes bytes) const {
    while (!bytes.empty()) {
        const ssize_t put =
            ::pwrite(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (put >= 0) {
            bytes.remove_prefix(put);
            offset += put;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

bool path_exists(const std::string& path) {
    struct stat status {};
    return ::lstat(path.c_str(), &status) == 0;
}

std::vector<std::string> list_directory(const std::string& path) {
    std::vector<std::string> names;
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> directory(::opendir(path.c_str()));
    while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") {
            names.emplace_back(name);
        }
    }
    return names;
}

void sync_directory(const std::string& path) {
    if (::fsync(Descriptor::open(path, O_RDONLY | O_DIRECTORY).get()) != 0) {
        fail_system("sync", path);
    }
}

std::string real_path(const std::string& path) {
    std::array<char, PATH_MAX> resolved{};
    return ::realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : "";
}

std::string parent_path(const std::string& path) {
    const size_t slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
}

std::string uuid_text(const Uuid& uuid) {
    std::string text;
    for (size_t i = 0; i < uuid.size(); ++i) {
        text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
    }
    return text;
}

}  // namespace backlog::btrfs
