// Address arithmetic, and owners that neither this kernel nor Debian 12's mkfs.btrfs may make.
#include "btrfs/tests/fixture.h"

#include "btrfs/view/pieces.h"

namespace backlog::btrfs::testing {
namespace {

using Owners = ForgedVolume;

std::string extent_item(uint64_t flags) {
    return raw_bytes(btrfs_extent_item{.refs = htole64(1), .flags = htole64(flags)});
}

std::string inline_reference(uint8_t type, uint64_t number) {
    return raw_bytes(btrfs_extent_inline_ref{type, htole64(number)});
}

TEST_F(Owners, NameWhatBtrfsKeepsForItself) {
    const uint64_t start = Forge::data_start;
    const std::string data = extent_item(BTRFS_EXTENT_FLAG_DATA);
    const std::string block = extent_item(BTRFS_EXTENT_FLAG_TREE_BLOCK);
    const auto file_in = [](uint64_t tree) {
        return raw_bytes(btrfs_extent_data_ref{.root = htole64(tree)});
    };
    forge.extent_tree = {
        {{start, BTRFS_EXTENT_ITEM_KEY, 8192},
         data + inline_reference(extent_owner_ref_key, 300) +
             char{BTRFS_EXTENT_DATA_REF_KEY - 256} + file_in(BTRFS_ROOT_TREE_OBJECTID)},
        {{start, BTRFS_BLOCK_GROUP_ITEM_KEY, 1 << 20}, ""},
        {{start + 8192, BTRFS_METADATA_ITEM_KEY, 0},
         block + inline_reference(BTRFS_TREE_BLOCK_REF_KEY, BTRFS_BLOCK_GROUP_TREE_OBJECTID)},
        {{start + 12288, BTRFS_EXTENT_ITEM_KEY, 4096}, data},
        {{start + 12288, BTRFS_EXTENT_DATA_REF_KEY, 7}, file_in(BTRFS_DATA_RELOC_TREE_OBJECTID)},
        {{start + 16384, BTRFS_METADATA_ITEM_KEY, 0},
         block + inline_reference(BTRFS_SHARED_BLOCK_REF_KEY, start)},
    };
    forge.commit();
    forge.tamper(superblock_offsets[0], [](std::string& bytes) {
        reinterpret_cast<RawSuperblock*>(bytes.data())->compat_ro_flags =
            htole64(BTRFS_FEATURE_COMPAT_RO_BLOCK_GROUP_TREE);
    });
    const VolumeHandle volume = open();
    std::vector<std::pair<std::string, uint64_t>> found;
    auto visit = [&](const backlog_btrfs_owner* owner) {
        found.emplace_back(owner->tree, owner->length);
    };
    Callback callback(visit);
    const backlog_btrfs_range range{BACKLOG_BTRFS_LOGICAL, start + 5000, 1 << 20};
    callback.finish(
        backlog_btrfs_owners(volume.get(), &range, 1, 0, decltype(callback)::call, &callback));
    EXPECT_EQ(found, (decltype(found){{"space cache", 3192},
                                      {"block group tree", 4096},
                                      {"data relocation tree", 4096}}));
    uint32_t reasons = 0;
    check(backlog_btrfs_explain(volume.get(), range, &reasons, nullptr));
    EXPECT_EQ(reasons, BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP | BACKLOG_BTRFS_UNOWNED_FREE);
}

TEST_F(Owners, EveryCopyOfEveryByteMapsBackToIt) {
    const std::map<uint64_t, size_t> profiles{
        {0, 1},
        {BTRFS_BLOCK_GROUP_RAID0, 3},
        {BTRFS_BLOCK_GROUP_RAID1C3, 3},
        {BTRFS_BLOCK_GROUP_RAID10, 6},
        {BTRFS_BLOCK_GROUP_RAID5, 2},
        {BTRFS_BLOCK_GROUP_RAID6, 7},
    };
    for (const auto& [profile, device_count] : profiles) {
        ChunkMap chunks;
        Chunk chunk{.start = 5 << 20, .type = profile};
        for (uint64_t id = 1; id <= device_count; ++id) {
            chunk.stripes.push_back({id, id << 22});
            chunks.add_item({0, BTRFS_DEV_ITEM_KEY, id},
                            raw_bytes(btrfs_dev_item{.devid = htole64(id)}));
        }
        chunk.length = 20 * chunk.row_bytes();
        chunks.add(chunk);
        for (int trial = 0; trial < 200; ++trial) {
            const uint64_t logical = chunk.start + below(chunk.length);
            const Place place = chunk.locate(logical, below(chunk.copies()));
            const backlog_btrfs_range range{place.device, place.physical, 1};
            std::vector<uint64_t> found;
            for (const Piece& piece : cut_into_pieces(chunks, {&range, 1})) {
                piece.for_each_part(0, UINT64_MAX,
                                    [&](const Place& part) { found.push_back(part.logical); });
            }
            ASSERT_EQ(found, std::vector{logical}) << "profile " << profile;
        }
    }
}

}  // namespace
}  // namespace backlog::btrfs::testing
