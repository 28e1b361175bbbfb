// Keeps an index level with its volume from a patched kernel's runs. The trees are walked only when
// the runs cannot do that. Such an index has data references only, each subvolume is the head of
// the line that has its id, and the catalog holds no tree blocks.
#pragma once

#include "btrfs/feed/trees/update.h"

namespace backlog::btrfs::kernel {

// As update_index(). Runs are never deleted here unless they are of no use to any index.
[[nodiscard]] RefreshReport import_runs(Disk& disk, const DatabaseDirectory& directory,
                                        const Start& start, const Reporter& reporter);

// Has the kernel of a mounted volume delete the runs that `view`, being durable, no longer needs.
void release_imported_runs(const Disk& disk, const View& view, const Reporter& reporter);

}  // namespace backlog::btrfs::kernel
