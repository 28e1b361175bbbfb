// Summarises blocks as they are asked for, and remembers the last few.
#include "btrfs/catalog/disk_catalog.h"

namespace backlog::btrfs {
namespace {

constexpr size_t read_bytes_max = 32 << 20;

}  // namespace

Summary DiskCatalog::fetch(const Subtree& block, const Key* /*first*/) {
    auto found = read_.find(block);
    if (found == read_.end()) {
        if (read_bytes_ > read_bytes_max) {
            read_.clear();
            read_bytes_ = 0;
        }
        const ReadBuffer bytes = disk_.read(block);
        found = read_.emplace(block, summariser_.summarise(TreeBlock(bytes.view()))).first;
        read_bytes_ += sizeof *found + found->second.size();
    }
    return Summary(found->second);
}

}  // namespace backlog::btrfs
