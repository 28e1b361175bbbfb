// A catalog of whatever is on the disk, for an index that the kernel feeds and that so has no
// summaries of its own. Every lookup may throw Unreadable.
#pragma once

#include "btrfs/catalog/catalog.h"
#include "btrfs/disk/disk.h"

#include <map>

namespace backlog::btrfs {

class DiskCatalog : public Catalog {
public:
    explicit DiskCatalog(const Disk& disk) : Catalog(nullptr, {}), disk_(disk) {}

private:
    [[nodiscard]] Summary fetch(const Subtree& block, const Key* first) override;

    const Disk& disk_;
    Summariser summariser_;
    std::map<Subtree, std::string> read_;
    size_t read_bytes_ = 0;
};

}  // namespace backlog::btrfs
