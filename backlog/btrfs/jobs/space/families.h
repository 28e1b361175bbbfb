// Groups subvolumes into families: a writable subvolume with its read-only snapshots, or snapshots
// whose origin is gone. Within a family, a path or an inode number means one file.
#pragma once

#include "btrfs/view/volume.h"

#include <backlog/btrfs.hpp>

#include <string_view>
#include <tuple>
#include <vector>

namespace backlog::btrfs {

// Orders subvolumes oldest first.
inline auto age_of(const backlog_btrfs_subvolume& subvolume) {
    return std::tuple(subvolume.created_generation, subvolume.id);
}

std::string_view key_of(const uint8_t* uuid);
bool has_uuid(const uint8_t* uuid);

class Families {
public:
    explicit Families(const Volume& volume);

    // The holder id of each holder's leader.
    [[nodiscard]] const std::vector<uint32_t>& leaders() const { return leaders_; }

    [[nodiscard]] Spans members(uint32_t leader) const;
    // A holder's family, and if that began as a clone or a rollback, the snapshots up to there.
    [[nodiscard]] Spans history(uint32_t holder) const;

    struct Presence {
        uint32_t oldest_leader;  // Of the families that have a member in the set.
        bool has_leader;         // Whether the set holds any family's leader.
    };

    // Costs a step for each run of one family in `holders`, which is not empty.
    [[nodiscard]] Presence find_in(SpanView holders) const;

private:
    std::span<const backlog_btrfs_subvolume> subvolumes_;
    std::vector<uint32_t> leaders_;
    std::vector<uint32_t> run_ends_;  // The next holder of another family.
};

}  // namespace backlog::btrfs
