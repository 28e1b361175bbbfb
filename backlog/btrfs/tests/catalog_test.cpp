// The catalog's files, and searching trees in it.
#include "btrfs/tests/fixture.h"

#include "btrfs/catalog/draft.h"
#include "btrfs/catalog/tree.h"
#include "btrfs/feed/open_index.h"

#include <filesystem>

namespace backlog::btrfs::testing {
namespace {

using Catalogs = ForgedVolume;

std::unique_ptr<Directory> open_folder(const std::string& path) {
    return std::make_unique<Directory>(open_directory(path, Access::write));
}

// A leaf's summary that is only a fingerprint.
std::string packed(uint64_t fingerprint) {
    Encoder out;
    out.put_raw({"\0", 1});
    out.put_fixed(fingerprint);
    out.put_raw(std::string(6, '\0'));
    return out.take();
}

TEST_F(Catalogs, SpillMergeAndSweepKeepExactlyWhatTheyShould) {
    std::vector<SegmentInfo> segments;
    std::map<Pointer, uint64_t> model;
    std::vector<Pointer> dropped;
    for (uint64_t generation = 1; generation <= 30; ++generation) {
        Draft draft(open_folder(folder), segments, 8192);
        for (uint64_t count = below(200); count > 0; --count) {
            const Pointer pointer{below(500) * 4096, generation};
            if (model.try_emplace(pointer, random()).second) {
                draft.add_summary({below(20), generation, pointer.address}, packed(model[pointer]));
            }
        }
        Survivors survivors;
        const bool sweep = generation % 10 == 0;
        std::erase_if(model, [&](const auto& entry) {
            const bool drop = sweep && entry.first.generation < generation && below(2) == 0;
            if (drop) {
                dropped.push_back(entry.first);
            } else {
                survivors.blocks.insert(entry.first);
            }
            return drop;
        });
        segments = draft.finish(generation == 1 ? std::optional("chunks") : std::nullopt,
                                std::to_string(generation), sweep ? &survivors : nullptr);
        ASSERT_LT(segments.size(), 12);

        Catalog catalog(open_folder(folder), segments);
        EXPECT_EQ(catalog.record(Space::chunks), "chunks");
        EXPECT_EQ(catalog.record(Space::inventory), std::to_string(generation));
        for (const auto& [pointer, fingerprint] : model) {
            ASSERT_TRUE(catalog.is_whole(pointer));
            ASSERT_EQ(catalog.summary({pointer, 0}).fingerprint(), fingerprint);
        }
        for (const Pointer& pointer : dropped) {
            ASSERT_FALSE(catalog.is_whole(pointer) || catalog.find({pointer, 0}));
        }
    }
}

TEST_F(Catalogs, ListFilesAndDirectories) {
    ForgedSubvolume& subvolume = forge.create(256);
    subvolume.link(257, top_directory, "folder");
    for (uint64_t number = 0; number < 50; ++number) {
        subvolume.link(300 + number, 257, std::to_string(number));
        subvolume.put_extent(320, number * 8192, Forge::data_start + number * 4096, 4096);
    }
    forge.commit();
    static_cast<void>(open());
    const std::unique_ptr<OpenIndex> indexed =
        OpenIndex::open(DatabaseDirectory(database, false), nullptr);
    const Tree tree(*indexed->catalog, forge.root(256));
    ASSERT_EQ(tree.extents(320).size(), 50);
    EXPECT_EQ(tree.extents(320)[7],
              (FileExtent{320, 7 * 8192, Forge::data_start + 7 * 4096, 4096, 0, 4096, 0}));
    EXPECT_TRUE(tree.extents(321).empty());
    EXPECT_EQ(tree.entries(257).size(), 50);
    EXPECT_EQ(tree.path(320), "folder/20");
    EXPECT_EQ(tree.resolve("/folder//20").value_or(Entry{}).inode, 320);
    EXPECT_FALSE(tree.resolve("folder/50"));
}

TEST_F(Catalogs, DescribeSubvolumesByIdAndByPath) {
    populate(1);
    const VolumeHandle volume = open();
    const backlog_btrfs_subvolume* found = nullptr;
    for (const char* name : {"257", "s257", "/s257/"}) {
        check(backlog_btrfs_find_subvolume(volume.get(), name, &found));
        EXPECT_EQ(found->id, 257);
        EXPECT_EQ(found->parent_id, BTRFS_FS_TREE_OBJECTID);
        EXPECT_EQ(found->flags, BACKLOG_BTRFS_SUBVOLUME_READ_ONLY);
        EXPECT_EQ(backlog_btrfs_subvolume_of(volume.get(), found->holder), found);
    }
    for (const char* name : {"258", "s258", ""}) {
        EXPECT_EQ(backlog_btrfs_find_subvolume(volume.get(), name, &found), BACKLOG_NOT_FOUND);
    }
}

}  // namespace
}  // namespace backlog::btrfs::testing
