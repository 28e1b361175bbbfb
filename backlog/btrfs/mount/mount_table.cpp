// Reads /proc/self/mountinfo. Mounts of one volume have one device number there, whatever names
// they were mounted by, so no other mount has to be opened.
#include "btrfs/mount/mount_table.h"

#include <backlog/backlog.hpp>

#include <fstream>
#include <map>
#include <sstream>

namespace backlog::btrfs {
namespace {

std::string mount_id_of(int descriptor) {
    std::ifstream info("/proc/self/fdinfo/" + std::to_string(descriptor));
    std::string word;
    while (info >> word && word != "mnt_id:") {
    }
    return info >> word ? word : std::string();
}

// The kernel writes blanks and backslashes as \ and three octal digits.
std::string unescaped(const std::string& field) {
    std::string text;
    for (size_t at = 0; at < field.size(); ++at) {
        if (field[at] == '\\' && at + 3 < field.size()) {
            text += static_cast<char>(std::strtol(field.substr(at + 1, 3).c_str(), nullptr, 8));
            at += 3;
        } else {
            text += field[at];
        }
    }
    return text;
}

}  // namespace

MountTable read_mount_table(const Mount& mount) {
    constexpr std::string_view option = ",subvolid=";
    const std::string own_id = mount_id_of(mount.descriptor());
    std::string own_device;
    MountTable table;
    std::map<std::string, std::set<uint64_t>> ids_by_device;
    std::ifstream lines("/proc/self/mountinfo");
    for (std::string line; std::getline(lines, line);) {
        std::string id, parent, device, root, mount_point;
        std::istringstream(line) >> id >> parent >> device >> root >> mount_point;
        if (const size_t at = line.find(option, line.rfind(' ')); at != std::string::npos) {
            ids_by_device[device].insert(std::strtoull(&line[at + option.size()], nullptr, 10));
        }
        if (id == own_id) {
            own_device = device;
            table.mount_point = unescaped(mount_point);
        }
    }
    table.subvolume_ids = ids_by_device[own_device];
    if (table.subvolume_ids.empty()) {
        throw Error(
            BACKLOG_NOT_FOUND,
            "cannot tell which subvolumes are mounted: /proc/self/mountinfo does not list " +
                mount.path() + "; mount /proc, or run this outside the chroot");
    }
    return table;
}

}  // namespace backlog::btrfs
