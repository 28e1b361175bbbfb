// Turns what the kernel's messages speak of into addresses.
#include "btrfs/view/handle.h"

#include <backlog/btrfs_damage.h>
#include <fmt/core.h>

namespace backlog::btrfs {
namespace {

// For compressed data a kernel counts `offset` through the stored bytes, from where the extent
// begins in the file. Before Linux 5.19 it gives their logical address in its place.
std::optional<uint64_t> address_in(std::span<const FileExtent> extents, uint64_t offset) {
    for (const FileExtent& extent : extents) {
        if (offset >= extent.offset && offset - extent.offset < extent.used) {
            const bool compressed = (extent.flags & BACKLOG_COMPRESSED) != 0;
            return extent.start + (compressed ? 0 : extent.skip + (offset - extent.offset));
        }
    }
    for (const FileExtent& extent : extents) {
        if ((extent.flags & BACKLOG_COMPRESSED) != 0 &&
            (offset + extent.skip - extent.offset < extent.length || offset - extent.start < extent.length)) {
            return extent.start;
        }
    }
    return std::nullopt;
}

}  // namespace
}  // namespace backlog::btrfs

using namespace backlog;
using namespace backlog::btrfs;

backlog_status backlog_btrfs_file_address(backlog_btrfs* volume, uint64_t subvolume, uint64_t inode,
                                          uint64_t offset, uint64_t* logical) {
    return serve_even_partial(volume, [&] {
        require_tree_feed(*volume);
        const IndexedSubvolume* found = volume->view().inventory.find(subvolume);
        std::optional<uint64_t> address;
        if (found != nullptr) {
            const Tree tree(*volume->view().catalog, found->root.tree);
            std::vector<FileExtent> near;
            tree.for_each_leaf({inode, BTRFS_EXTENT_DATA_KEY, offset}, {inode, BTRFS_EXTENT_DATA_KEY, offset},
                               [&](const Summary& leaf) { leaf.extents(inode, near); });
            address = address_in(near, offset);
            address = address ? address : address_in(tree.extents(inode), offset);
        }
        if (!address) {
            throw Error(BACKLOG_NOT_FOUND,
                        fmt::format("subvolume {} has no data at offset {} of inode {}", subvolume, offset, inode));
        }
        required(logical, "logical") = *address;
    });
}

backlog_status backlog_btrfs_map_address(backlog_btrfs* volume, uint64_t logical,
                                         backlog_btrfs_mapping* mapping) {
    return serve_even_partial(volume, [&] {
        const Chunk* chunk = volume->view().chunks->find(logical);
        if (chunk == nullptr) {
            throw Error(BACKLOG_NOT_FOUND, fmt::format("address {} is in no chunk", logical));
        }
        backlog_btrfs_mapping found{.copy_count = static_cast<uint32_t>(std::min<size_t>(chunk->copies(), BACKLOG_BTRFS_COPIES_MAX)),
                                    .chunk = {chunk->start, chunk->length}};
        for (uint32_t copy = 0; copy < found.copy_count; ++copy) {
            const Place place = chunk->locate(logical, copy);
            found.copies[copy] = {place.device, place.physical, place.length};
        }
        fill_growable(mapping, "backlog_btrfs_mapping", found);
    });
}
