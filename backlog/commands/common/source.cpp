// Opens sources, and connects the libraries' notices and progress to the command's output.
#include "commands/common/source.h"

#include <backlog/btrfs_keeping.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "commands/common/hints.h"
#include "commands/common/output.h"

namespace backlog::commands {
namespace {

[[noreturn]] void refuse_kernel_feed() {
    refuse(
        "an index of the kernel's runs knows only data, and this command needs the trees too; run "
        "it on the volume, without --feed kernel");
}

// A file that is no btrfs image stands for the volume that holds it, which may be a surprise.
void explain_source(const Arguments& arguments, backlog_btrfs_source kind, SourceNeeds needs) {
    std::error_code ignored;
    if (kind == BACKLOG_BTRFS_SOURCE_MOUNTED &&
        std::filesystem::is_regular_file(arguments.source, ignored)) {
        if (needs.takes_devices) {
            refuse(
                fmt::format("{} is not a btrfs image; unpack it, or attach its partition to a loop "
                            "device. For the volume that holds it, name the mount point first",
                            arguments.source));
        }
        notice(fmt::format("{} is not a btrfs image; answering for the volume that holds it",
                           arguments.source));
    }
    if (kind != BACKLOG_BTRFS_SOURCE_UNMOUNTED && arguments.has("--device")) {
        notice(fmt::format("--device is ignored: {} is no device or image of an unmounted volume",
                           arguments.source));
    }
    if (kind != BACKLOG_BTRFS_SOURCE_MOUNTED && arguments.has("--sync")) {
        notice(
            fmt::format("--sync is ignored: {} is not a mounted volume. If it is the image of one, "
                        "name the mount point",
                        arguments.source));
    }
}

bool is_below_mount_point(const std::string& path) {
    struct statx status {};
    return ::statx(AT_FDCWD, path.c_str(), 0, STATX_TYPE, &status) == 0 &&
           !S_ISBLK(status.stx_mode) &&
           (status.stx_attributes_mask & ~status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

// A directory where nothing is mounted would stand for the volume around it.
void require_mount_point(const Arguments& arguments, backlog_btrfs_source kind) {
    const std::string& path = arguments.source;
    if (arguments.has("--no-refresh")) {
        refuse("--apply needs an index that is up to date; leave out --no-refresh");
    }
    if (kind != BACKLOG_BTRFS_SOURCE_MOUNTED) {
        refuse(fmt::format("--apply needs a mounted volume; mount {}, and name the mount point",
                           path));
    }
    if (std::filesystem::is_directory(path) && is_below_mount_point(path)) {
        refuse(fmt::format("nothing is mounted at {}; for --apply, name the mount point", path));
    }
}

}  // namespace

Source::Source(const Arguments& arguments, SourceNeeds needs)
    : path_(arguments.source),
      kept_(needs.is_quick && arguments.kept != nullptr ? *arguments.kept : own_) {
    if (arguments.has("--sync") && arguments.has("--no-refresh")) {
        refuse("--sync has no effect with --no-refresh; leave one of them out");
    }
    if (arguments.has("--sync") && arguments.has("--no-sync")) {
        refuse("--sync and --no-sync contradict each other; leave one of them out");
    }
    backlog_btrfs_source kind{};
    check(backlog_btrfs_probe(path_.c_str(), &kind));
    if (needs.relocates) {
        require_mount_point(arguments, kind);
        needs.btrfs_flags |= BACKLOG_BTRFS_OPEN_SYNC;
    }
    if (kind != BACKLOG_BTRFS_SOURCE_FOREIGN) {
        explain_source(arguments, kind, needs);
        const bool kernel = arguments.value("--feed") == "kernel";
        if (kernel && !needs.any_feed) {
            refuse_kernel_feed();
        }
        open_btrfs(arguments,
                   needs.btrfs_flags | (kernel ? uint32_t{BACKLOG_BTRFS_OPEN_FEED_KERNEL} : 0));
        if ((summary().conditions & BACKLOG_BTRFS_CONDITION_KERNEL_FED) != 0 && !needs.any_feed) {
            refuse_kernel_feed();
        }
        return;
    }
    for (const char* option : {"--db", "--device", "--sync"}) {
        if (arguments.has(option)) {
            notice(
                fmt::format("{} is ignored: {} is a database, and answers alone", option, path_));
        }
    }
    open_foreign(needs.open_flags);
}

// BACKLOG_OPEN_WAIT could not be cancelled.
void Source::open_foreign(uint32_t flags) {
    while (!foreign_) {
        try {
            foreign_ = open(path_, {.flags = flags});
        } catch (const Error& error) {
            if (error.status() != BACKLOG_BUSY) {
                throw;
            }
            output().progress("waiting for another writer", 0, 0);
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
    }
}

void Source::open_btrfs(const Arguments& arguments, uint32_t flags) {
    if (arguments.has("--no-refresh")) {
        flags |= BACKLOG_BTRFS_OPEN_NO_REFRESH;
    }
    if (arguments.has("--sync")) {
        flags |= BACKLOG_BTRFS_OPEN_SYNC;
    } else if (!arguments.has("--no-sync") && (flags & BACKLOG_BTRFS_OPEN_SPARE_VOLUME) == 0) {
        flags |= BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND;
    }
    kept_.output_ = &output();
    struct stat file {};
    ::stat(path_.c_str(), &file);
    const std::tuple wanted(flags, file.st_dev, file.st_ino);
    if (kept_.volume_ && file.st_ino != 0 && kept_.opened_ == wanted &&
        backlog_btrfs_is_current(kept_.volume_.get()) != 0) {
        return;
    }
    kept_.volume_.reset();
    kept_.opened_ = wanted;
    const std::vector<const char*> devices = c_strings(arguments.values("--device"));
    const std::optional<std::string> database = arguments.value("--db");
    const backlog_btrfs_options options{
        .flags = flags,
        .database = database ? database->c_str() : nullptr,
        .devices = devices.data(),
        .device_count = devices.size(),
        .notice =
            [](void* kept, const char* message) {
                guard([&] {
                    static_cast<KeptVolume*>(kept)->output_->notice(with_hints(message),
                                                                    backlog_btrfs_causes());
                });
            },
        .progress = [](void* kept, const char* stage, uint64_t done, uint64_t total) -> int {
            return guard(
                [&] { static_cast<KeptVolume*>(kept)->output_->progress(stage, done, total); });
        },
        .context = &kept_,
    };
    kept_.volume_ = open_volume(path_, options);
}

backlog_btrfs* Source::volume() const {
    if (!is_btrfs()) {
        refuse(
            fmt::format("{} is a Backlog database, but not that of a btrfs volume, which "
                        "this needs; name a mount point, a device or an image",
                        path_));
    }
    return kept_.volume_.get();
}

backlog_index* Source::index() const {
    return is_btrfs() ? backlog_btrfs_index(volume()) : foreign_.get();
}

bool Source::is_a_place() const {
    return is_btrfs() && summary().source == BACKLOG_BTRFS_SOURCE_MOUNTED &&
           is_below_mount_point(path_);
}

bool Source::is_beside(const std::vector<std::string>& operands) const {
    const auto is_outside = [&](const std::string& operand) {
        std::error_code absent;
        const std::string path = std::filesystem::canonical(operand, absent);
        return !absent &&
               !(path + '/').starts_with(std::filesystem::canonical(path_).string() + '/');
    };
    return is_a_place() && std::ranges::any_of(operands, is_outside);
}

std::vector<std::string> Source::paths(const Arguments& arguments) const {
    // A session has made it absolute.
    std::error_code absent;
    const bool is_here = std::filesystem::path(path_).filename() == "." &&
                         std::filesystem::equivalent(path_, ".", absent);
    if (is_here && is_beside(arguments.operands)) {
        notice(". only names the volume, and does not count");
    } else if (is_beside(arguments.operands)) {
        refuse(
            fmt::format("{} comes first, so it would only name the volume, and not count; put "
                        "the mount point first",
                        path_));
    }
    return arguments.operands.empty() && is_a_place() ? std::vector{path_} : arguments.operands;
}

}  // namespace backlog::commands
