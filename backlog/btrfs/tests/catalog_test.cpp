// The catalog's files, and searching trees in it.
#include "btrfs/tests/fixture.h"

#include "btrfs/catalog/draft.h"
#include "btrfs/catalog/tree.h"
#include "btrfs/feed/open_index.h"
#include "btrfs/feed/trees/diff.h"

#include <filesystem>
#include <fstream>
#include <set>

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

TEST_F(Catalogs, AListOfPairsComesBackSortedAndWithoutRepeats) {
    PairList list;
    std::set<Pair> model;
    for (size_t count = 0; count < 200'000; ++count) {
        const Pair pair{below(50'000) - 9, below(2) == 0 ? below(3) : random()};
        list.add(pair);
        model.insert(pair);
    }
    std::vector<Pair> drained;
    list.drain([&](const Pair& pair) { drained.push_back(pair); });
    EXPECT_TRUE(std::ranges::equal(drained, model));
    list.drain([](const Pair&) { FAIL(); });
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

// The first way writes its parts side by side, and the second in turn.
TEST_F(Catalogs, ALookupReadsOnlyItsPartOfALargeSegment) {
    constexpr uint64_t count = 5 * TableWriter::part_bytes / 4096;
    const auto key_of = [](uint64_t number) { return SummaryKey{number / 3, 1, number * 4096}; };
    for (const bool spills : {true, false}) {
        Draft draft(open_folder(folder), {});
        for (uint64_t number = 0; number < count; ++number) {
            draft.add_summary(key_of(number), packed(number) + std::string(4096, 'n'));
        }
        const SegmentInfo info = (spills ? draft.save() : draft.finish("", "", nullptr)).at(0);
        const std::unique_ptr<Directory> directory = open_folder(folder);
        Segment segment(*directory, info);
        uint64_t walked = 0;
        for (Segment::Walk walk(segment); !walk.done(); walk.next(), ++walked) {
            ASSERT_EQ(walk.key(), key_of(walked));
            ASSERT_TRUE(segment.is_whole(walk.key().pointer()));
            const Bytes found = segment.summary(walk.key().pointer()).value_or("");
            ASSERT_EQ(Summary(found).fingerprint(), walked);
        }
        EXPECT_EQ(walked, count);
        segment.check();

        // With a third of the file gone, what lies in the other parts is still found.
        std::fstream(std::filesystem::path(folder) / info.file_name())
                .seekp(static_cast<std::streamoff>(info.seal.bytes / 4))
            << std::string(info.seal.bytes / 3, 'x');
        Segment damaged(*directory, info);
        uint64_t answered = 0;
        for (uint64_t number = 0; number < count; number += count / 20) {
            const backlog_status status = guard([&] {
                EXPECT_EQ(Summary(damaged.summary(key_of(number)).value_or("")).fingerprint(),
                          number);
                ++answered;
            });
            EXPECT_TRUE(status == BACKLOG_OK || status == BACKLOG_DAMAGED);
        }
        EXPECT_GT(answered, 0);
        EXPECT_LT(answered, 20);
        EXPECT_EQ(guard([&] { damaged.check(); }), BACKLOG_DAMAGED);
    }
}

TEST_F(Catalogs, DiffsAreTheSameWhateverFitsTheirBudget) {
    constexpr uint64_t snapshots = 12;
    populate(snapshots);
    static_cast<void>(open());
    const std::unique_ptr<OpenIndex> indexed =
        OpenIndex::open(DatabaseDirectory(database, false), nullptr);
    std::vector<BlockDiff> blocks;
    for (uint64_t id = 257; id < 256 + snapshots; ++id) {
        blocks.push_back(diff_blocks(*indexed->catalog, forge.root(id), forge.root(id + 1)));
    }
    const auto changes_within = [&](size_t budget_bytes) {
        std::vector<std::tuple<size_t, char, FileExtent>> found;
        LeafDiffs diffs(*indexed->catalog, blocks, budget_bytes);
        for (size_t at = 0; at < blocks.size(); ++at) {
            diffs.report(at,
                         {[&](const FileExtent& lost) { found.emplace_back(at, '-', lost); },
                          [&](const FileExtent& won) { found.emplace_back(at, '+', won); },
                          [&](uint64_t inode) { found.emplace_back(at, 'r', FileExtent{inode}); }});
        }
        return found;
    };
    const auto unprepared = changes_within(0);
    EXPECT_GT(unprepared.size(), snapshots);
    EXPECT_TRUE(changes_within(100) == unprepared);
    EXPECT_TRUE(changes_within(1 << 20) == unprepared);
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
