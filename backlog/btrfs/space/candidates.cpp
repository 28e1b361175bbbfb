// Decides which snapshots may be proposed for deletion. In doubt, a snapshot is spared.
#include "btrfs/space/families.h"
#include "btrfs/space/measure.h"
#include "btrfs/space/mount_table.h"

#include <map>
#include <set>

namespace backlog::btrfs {
namespace {

struct Candidates : backlog_btrfs_candidates {
    std::vector<uint32_t> oldest_first;
    std::vector<uint32_t> reasons;
    MountTable mounts;
};

uint32_t own_reasons(const backlog_btrfs_subvolume& subvolume) {
    uint32_t reasons = 0;
    if (!is_read_only(subvolume)) {
        reasons |= BACKLOG_BTRFS_SPARED_WRITABLE;
    } else if (!has_uuid(subvolume.origin_uuid) && !has_uuid(subvolume.received_uuid)) {
        reasons |= BACKLOG_BTRFS_SPARED_ORIGINAL;
    }
    if ((subvolume.flags & BACKLOG_BTRFS_DEFAULT) != 0) {
        reasons |= BACKLOG_BTRFS_SPARED_DEFAULT;
    }
    return reasons;
}

void spare_newest_received(const Volume& volume, std::vector<uint32_t>& reasons) {
    std::vector<const backlog_btrfs_subvolume*> received;
    for (const backlog_btrfs_subvolume& subvolume : volume.subvolumes()) {
        if (is_read_only(subvolume) && has_uuid(subvolume.received_uuid)) {
            received.push_back(&subvolume);
        }
    }
    if (received.empty()) {
        return;
    }
    // A snapshot of a received one keeps its uuid and time of receipt. Neither can be told for the
    // backup itself, so both are spared.
    std::ranges::sort(received, std::greater(), [](const backlog_btrfs_subvolume* subvolume) {
        return std::tuple(subvolume->received_time, age_of(*subvolume));
    });
    const Families families(volume);
    std::map<uint32_t, const uint8_t*> newest;
    for (const backlog_btrfs_subvolume* subvolume : received) {
        const uint8_t* uuid = subvolume->received_uuid;
        const uint8_t* wanted =
            newest.try_emplace(families.leaders()[subvolume->holder], uuid).first->second;
        if (std::equal(uuid, uuid + BACKLOG_BTRFS_UUID_BYTES, wanted)) {
            reasons[subvolume->holder] |= BACKLOG_BTRFS_SPARED_RECEIVED;
        }
    }
}

std::unique_ptr<Candidates> list_candidates(const Volume& volume) {
    auto result = std::make_unique<Candidates>();
    if (const Mount* mount = volume.mount()) {
        result->mounts = read_mount_table(*mount);
        result->mount_point = result->mounts.mount_point.c_str();
    }
    const auto all = volume.subvolumes();
    std::set<uint64_t> parents;
    for (const backlog_btrfs_subvolume& subvolume : all) {
        parents.insert(subvolume.parent_id);
    }
    for (const backlog_btrfs_subvolume& subvolume : all) {
        uint32_t& reasons = result->reasons.emplace_back(own_reasons(subvolume));
        if (parents.contains(subvolume.id)) {
            reasons |= BACKLOG_BTRFS_SPARED_PARENT;
        }
        if (result->mounts.subvolume_ids.contains(subvolume.id)) {
            reasons |= BACKLOG_BTRFS_SPARED_MOUNTED;
        }
    }
    spare_newest_received(volume, result->reasons);
    for (uint32_t holder = 0; holder < all.size(); ++holder) {
        if (result->reasons[holder] == 0) {
            result->oldest_first.push_back(holder);
        }
    }
    std::ranges::sort(result->oldest_first, {}, [&](uint32_t id) { return age_of(all[id]); });
    result->holders = result->oldest_first.data();
    result->count = result->oldest_first.size();
    result->spared = result->reasons.data();
    return result;
}

}  // namespace
}  // namespace backlog::btrfs

backlog_status backlog_btrfs_list_candidates(backlog_btrfs* volume,
                                             backlog_btrfs_candidates** candidates) {
    return backlog::btrfs::serve_result(volume, candidates,
                                        [&] { return backlog::btrfs::list_candidates(*volume); });
}

void backlog_btrfs_candidates_free(backlog_btrfs_candidates* candidates) {
    delete static_cast<backlog::btrfs::Candidates*>(candidates);
}
