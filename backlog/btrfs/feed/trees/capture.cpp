// A pass fails where the volume has reused a block since the superblock was read. The next pass
// starts from a newer commit and keeps the whole subtrees, so it has less to read and less time to
// fail in. If passes stop shrinking, each subvolume that is left gets passes of its own.
#include "btrfs/feed/trees/capture.h"

#include <fmt/core.h>

namespace backlog::btrfs {
namespace {

constexpr uint32_t volume_passes_min = 3;
constexpr uint32_t volume_passes_max = 12;
constexpr uint32_t subvolume_passes_max = 6;

bool capture_together(Disk& disk, Scan& scan, Capture& result) {
    for (uint64_t last_read = UINT64_MAX; result.passes < volume_passes_max;) {
        result.roots = latest_roots(disk, result.passes++ > 0);
        std::vector<Subtree> trees;
        for (const SubvolumeRoot& subvolume : result.roots.subvolumes) {
            trees.push_back(subvolume.tree);
        }
        const uint64_t before = scan.blocks_read();
        if (scan.pass(trees)) {
            return true;
        }
        const uint64_t read = scan.blocks_read() - before;
        if (read >= std::exchange(last_read, read) && result.passes >= volume_passes_min) {
            break;
        }
    }
    return false;
}

// Gives the version to index, or nothing if the subvolume has been deleted meanwhile.
std::optional<SubvolumeRoot> capture_alone(Disk& disk, Scan& scan, const SubvolumeRoot& wanted,
                                           const Inventory& previous, Capture& result) {
    for (uint32_t pass = 0; pass < subvolume_passes_max; ++pass) {
        ++result.passes;
        const Roots roots = latest_roots(disk, true);
        result.roots.cleaning |= roots.cleaning;
        result.roots.relocating |= roots.relocating;
        const SubvolumeRoot* now = roots.find(wanted.id);
        if (now == nullptr) {
            return std::nullopt;
        }
        if (scan.pass({&now->tree, 1})) {
            return *now;
        }
    }
    const IndexedSubvolume* old = previous.find(wanted.id);
    if (old == nullptr || old->root.uuid != wanted.uuid) {
        throw DiskError(BACKLOG_BUSY,
                        fmt::format("subvolume {} changes faster than it can be read; try again "
                                    "when the volume is quieter",
                                    wanted.id));
    }
    result.stale.push_back(wanted.id);
    return old->root;
}

}  // namespace

Roots latest_roots(Disk& disk, bool reload) {
    if (reload) {
        disk.reload_superblock();
    }
    Roots roots;
    with_fresh_commit(disk, [&] {
        disk.load_chunks();
        roots = read_roots(disk);
    });
    return roots;
}

Capture capture(Disk& disk, Scan& scan, const Inventory& previous) {
    Capture result;
    if (capture_together(disk, scan, result)) {
        return result;
    }
    result.mixed = true;
    for (SubvolumeRoot& subvolume : std::exchange(result.roots.subvolumes, {})) {
        if (scan.is_whole(subvolume.tree.pointer)) {
            result.roots.subvolumes.push_back(std::move(subvolume));
        } else if (auto version = capture_alone(disk, scan, subvolume, previous, result)) {
            result.roots.subvolumes.push_back(std::move(*version));
        }
    }
    return result;
}

}  // namespace backlog::btrfs
