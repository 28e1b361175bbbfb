// Hands an index over to a patched kernel, as the base of its own.
#pragma once

#include "base/reporter.h"
#include "btrfs/feed/open_index.h"
#include "btrfs/mount/mount.h"

namespace backlog::btrfs::kernel {

// Whether the kernel has no index of the volume, and may be made to write one. A notice says why
// not.
[[nodiscard]] bool wants_base(const Mount& mount, const Reporter& reporter);

// The index may be of either feed. Returns false if the kernel cannot go on from its commit, so
// that only a later one will do.
[[nodiscard]] bool hand_over(const OpenIndex& indexed, const Mount& mount,
                             const Reporter& reporter);

}  // namespace backlog::btrfs::kernel
