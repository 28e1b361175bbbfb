// Holds the devices at hand against the chunk tree's list.
#include "btrfs/damage/members.h"

namespace backlog::btrfs {
namespace {

// A crash, or a commit under way, leaves some devices one superblock behind with all data written.
bool is_outdated(const Device& device, const Members& members) {
    return !device.superblock().is_seed() && members.mount() == nullptr &&
           device.superblock().generation + 1 < members.superblock().generation;
}

}  // namespace

std::vector<backlog_btrfs_member> describe_members(Volume& volume) {
    const Disk* disk = volume.disk();
    const std::string source = real_path(volume.source_path());
    std::vector<backlog_btrfs_member> described;
    for (const Member& recorded : volume.view().chunks->members()) {
        backlog_btrfs_member member{.id = recorded.id, .length = recorded.total_bytes};
        if (const Device* device = disk != nullptr ? disk->members().find(member.id) : nullptr) {
            member.path = device->path().c_str();
            member.real_length = device->size_bytes();
            member.flags |= member.real_length < member.length ? BACKLOG_BTRFS_MEMBER_SHORT : 0;
            member.flags |=
                is_outdated(*device, disk->members()) ? BACKLOG_BTRFS_MEMBER_OUTDATED : 0;
            member.flags |= real_path(device->path()) == source ? BACKLOG_BTRFS_MEMBER_SOURCE : 0;
        } else if (disk != nullptr) {
            member.flags = BACKLOG_BTRFS_MEMBER_MISSING;
        }
        described.push_back(member);
    }
    if (described.empty()) {
        fail_invalid("the part of the chunk tree that lists the devices is lost");
    }
    return described;
}

}  // namespace backlog::btrfs
