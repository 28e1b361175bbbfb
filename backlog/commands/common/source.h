// Opens a command's SOURCE: a btrfs volume with its index, or any other Backlog database.
#pragma once

#include <backlog/btrfs.hpp>

#include <memory>
#include <string>

#include "commands/common/command.h"

namespace backlog::commands {

struct SourceNeeds {
    uint32_t btrfs_flags = 0;    // Beyond those that the common options set.
    bool any_feed = false;       // Whether references to data, with no tree blocks, are enough.
    bool takes_devices = false;  // Whether mistaking an image for its host volume would do harm.
    bool relocates = false;      // Whether it is about to, and so needs the mount point.
    bool is_quick = false;       // Whether opening is most of the work, so that keeping pays.
    uint32_t open_flags = 0;     // For a database that is not of btrfs.
};

// An open volume, which may serve one command after another.
class KeptVolume {
    friend class Source;

    VolumeHandle volume_;
    // What it was opened with: the flags, and the device and inode that the source named.
    std::tuple<uint32_t, uint64_t, uint64_t> opened_;
    Output* output_ = nullptr;  // That of the command which has it.
};

class Source {
public:
    // Builds or refreshes the index of a btrfs volume, showing progress and notices.
    explicit Source(const Arguments& arguments, SourceNeeds needs = {});
    Source(const Source&) = delete;

    [[nodiscard]] bool is_btrfs() const { return foreign_ == nullptr; }

    // Throws, naming the source, unless it is btrfs.
    [[nodiscard]] backlog_btrfs* volume() const;
    [[nodiscard]] backlog_btrfs_summary summary() const { return backlog::summary(volume()); }

    [[nodiscard]] backlog_index* index() const;

    // Whether SOURCE is a path below its mount point, and so may mean more than the volume.
    [[nodiscard]] bool is_a_place() const;
    // Whether it is, and an operand is a path outside it, as when someone lists several alike.
    [[nodiscard]] bool is_beside(const std::vector<std::string>& operands) const;
    // The operands, or with none SOURCE if it is a place. Refuses a SOURCE that is beside them.
    [[nodiscard]] std::vector<std::string> paths(const Arguments& arguments) const;

private:
    void open_btrfs(const Arguments& arguments, uint32_t flags);
    void open_foreign(uint32_t flags);

    std::string path_;
    KeptVolume own_;
    KeptVolume& kept_;  // The caller's, or `own_`.
    IndexHandle foreign_;
};

}  // namespace backlog::commands
