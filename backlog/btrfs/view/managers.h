// What the programs that manage snapshots keep about them, and the commands that delete one.
#pragma once

#include "btrfs/view/roles.h"
#include "btrfs/view/volume.h"

#include <map>

namespace backlog::btrfs {

class Managers {
public:
    // `mount_point` is empty unless commands can be given.
    Managers(Volume& volume, std::string mount_point);

    struct Record {
        bool is_important = false;
        std::string command;  // Complete, and quoted for a shell. Empty if it cannot be known.
        std::string doubt;    // Then, why.
    };

    [[nodiscard]] Record record(const Subvolume& snapshot);

private:
    [[nodiscard]] std::optional<std::string> read_info(const SubvolumeRoot& snapshot);
    [[nodiscard]] std::optional<std::string> read_info_from_disk(const SubvolumeRoot& snapshot);
    const std::map<std::string, std::string, std::less<>>& snapper_configs();

    Volume& volume_;
    std::string mount_point_;
    std::string device_;
    bool noted_ = false;
    // Their names, by the folder of their snapshots.
    std::optional<std::map<std::string, std::string, std::less<>>> snapper_configs_;
};

}  // namespace backlog::btrfs
