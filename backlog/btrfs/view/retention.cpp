// Decides which snapshots may be proposed for deletion. In doubt, a snapshot is spared.
#include "btrfs/view/families.h"
#include "btrfs/view/space.h"
#include "btrfs/mount/mount_table.h"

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
    if ((subvolume.flags & BACKLOG_BTRFS_SUBVOLUME_DEFAULT) != 0) {
        reasons |= BACKLOG_BTRFS_SPARED_DEFAULT;
    }
    return reasons;
}

// Sources that began as clones of each other arrive as one family, which forks. Each branch's tip
// is the newest of its source. A tip with no fork behind it is only what thinning has left.
void spare_branch_tips(std::span<const backlog_btrfs_subvolume* const> received,
                       std::vector<uint32_t>& reasons) {
    std::map<std::string_view, const backlog_btrfs_subvolume*> by_uuid;
    std::map<std::string_view, std::set<std::string_view>> successors;
    for (const backlog_btrfs_subvolume* subvolume : received) {
        by_uuid[key_of(subvolume->uuid)] = subvolume;
    }
    for (const backlog_btrfs_subvolume* subvolume : received) {
        const auto origin = by_uuid.find(key_of(subvolume->origin_uuid));
        const bool is_copy = origin != by_uuid.end() && key_of(origin->second->received_uuid) ==
                                                            key_of(subvolume->received_uuid);
        if (has_uuid(subvolume->origin_uuid) && !is_copy) {
            successors[key_of(subvolume->origin_uuid)].insert(key_of(subvolume->received_uuid));
        }
    }
    for (const backlog_btrfs_subvolume* tip : received) {
        auto step = successors.contains(key_of(tip->uuid)) ? by_uuid.end()
                                                           : by_uuid.find(key_of(tip->uuid));
        for (size_t left = received.size(); left > 0 && step != by_uuid.end(); --left) {
            const std::string_view origin = key_of(step->second->origin_uuid);
            if (const auto fork = successors.find(origin);
                fork != successors.end() && fork->second.size() > 1) {
                reasons[tip->holder] |= BACKLOG_BTRFS_SPARED_RECEIVED;
                break;
            }
            step = by_uuid.find(origin);
        }
    }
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
    spare_branch_tips(received, reasons);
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
    std::optional<uint64_t> default_now;
    if (const Mount* mount = volume.mount()) {
        default_now = mount->default_subvolume_id();
        result->mounts = read_mount_table(*mount);
        // Ids are reused, so in an old index one may now mean another subvolume.
        result->mount_point = volume.refreshes() ? result->mounts.mount_point.c_str() : nullptr;
    }
    const auto all = volume.subvolumes();
    std::set<uint64_t> parents;
    for (const backlog_btrfs_subvolume& subvolume : all) {
        parents.insert(subvolume.parent_id);
    }
    for (const backlog_btrfs_subvolume& subvolume : all) {
        uint32_t& reasons = result->reasons.emplace_back(own_reasons(subvolume));
        if (subvolume.id == default_now) {
            reasons |= BACKLOG_BTRFS_SPARED_DEFAULT;
        }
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
