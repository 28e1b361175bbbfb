// The two changes that are made to an index. Each writes new catalog files first, and then makes
// them count with one commit of the index, so a failure or a crash at any point changes nothing.
// The caller holds the directory's lock.
#pragma once

#include "btrfs/feed/trees/placement.h"
#include "btrfs/feed/view.h"

namespace backlog::btrfs {

struct RefreshReport {
    Tally tally;
    uint64_t blocks_read = 0;
    uint32_t passes = 0;
    bool rebuilt = false;
    bool compacted = false;
    bool seeded = false;  // These two are for Feed::kernel.
    uint64_t runs_imported = 0;
};

// What an update starts from.
struct Start {
    const View* view = nullptr;  // Null for nothing.
    bool damaged = false;        // The index's files cannot be trusted even to be replaced.
};

// Indexes the disk's commit, or a later one. Gives nothing, and changes nothing, if the volume
// turns out not to descend from the view.
[[nodiscard]] std::optional<RefreshReport> update_index(Disk& disk,
                                                        const DatabaseDirectory& directory,
                                                        const Start& start,
                                                        const Reporter& reporter);

// Sweeps the catalog, and compacts all of the index.
void compact_index(const DatabaseDirectory& directory, const View& view, const Reporter& reporter);

// The steps of an update that do not depend on its feed. `roots` are of the disk's superblock.
[[nodiscard]] IndexHandle open_writer(const DatabaseDirectory& directory, const Start& start);
[[nodiscard]] Anchor anchor_of(const Disk& disk, const Roots& roots);
void describe_volume(const Disk& disk, const Roots& roots, Inventory& inventory);
void name_subvolumes(Catalog& catalog, Inventory& inventory);
bool compact_if_due(backlog_index* index, const Reporter& reporter);

}  // namespace backlog::btrfs
