// Names for an index that the kernel feeds. Its catalog has no tree blocks, so they are read from
// the volume as they are needed.
#pragma once

#include "btrfs/disk/disk.h"
#include "btrfs/query/paths.h"
#include "btrfs/support/reporter.h"

#include <map>

namespace backlog::btrfs::kernel {

// A catalog of whatever is on the disk. Every lookup may throw Unreadable.
class DiskCatalog : public Catalog {
public:
    explicit DiskCatalog(const Disk& disk) : Catalog("the volume", {}), disk_(disk) {}

    [[nodiscard]] Summary summary(const Subtree& block) override;

private:
    const Disk& disk_;
    Summariser summariser_;
    std::map<Subtree, std::string> read_;
    size_t read_bytes_ = 0;
};

// Looks in the trees that were indexed, and in the latest ones once the volume has reused those.
class Names {
public:
    // `disk` is null for a database that answers alone, which knows no names.
    Names(const View& view, Disk* disk, const Reporter& reporter);

    // As Paths::find().
    [[nodiscard]] std::vector<Naming> find(uint64_t inode, SpanView holders, bool all_names);

private:
    void move_to_latest_commit();

    Disk* disk_;
    const Reporter& reporter_;
    View trees_;    // Has no index.
    Spans absent_;  // Holders that have no tree to look in.
    std::optional<Paths> paths_;
    bool moved_ = false;
};

}  // namespace backlog::btrfs::kernel
