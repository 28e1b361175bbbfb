// The steps of an update that do not depend on its feed.
#pragma once

#include "btrfs/catalog/draft.h"
#include "btrfs/feed/feed.h"

namespace backlog::btrfs {

// With `write_store_bytes`, it is sparing of memory, and has a write store of that size.
[[nodiscard]] IndexHandle open_writer(const DatabaseDirectory& directory, bool destroys = false,
                                      uint64_t write_store_bytes = 0);

// `roots` are of the disk's superblock.
[[nodiscard]] Anchor anchor_of(const Disk& disk, const Roots& roots);
void describe_volume(const Disk& disk, const Roots& roots, Inventory& inventory);
void name_subvolumes(Catalog& catalog, Inventory& inventory);

void commit_anchor(backlog_index* index, const Anchor& anchor);

// Finishes the catalog, and commits. Without `chunks` the old record stands. With `sweeps`, what no
// subvolume reaches is dropped first.
void commit_catalog(backlog_index* index, Draft& catalog, Anchor anchor, Inventory inventory,
                    std::optional<std::string> chunks, bool sweeps, const Reporter& reporter);

// Returns whether it compacted. The update has committed, so a want of space is only a notice.
bool compact_after_update(backlog_index* index, backlog_compaction how, const Reporter& reporter);

// Sweeps the catalog, and compacts all of the index.
void compact_database(const DatabaseDirectory& directory, const OpenIndex& indexed,
                      const Reporter& reporter);

}  // namespace backlog::btrfs
