// What operations may cost, counted through the I/O interface, and answers of extreme shapes.
#include <gtest/gtest.h>

#include "scenario.h"

namespace backlog::test {
namespace {

class Cost : public testing::Test {
protected:
    void add_blocks(uint64_t first, uint64_t count, uint64_t stride = 1) {
        std::vector<backlog_reference> batch;
        for (uint64_t block = 0; block < count; block++) {
            batch.push_back(
                Reference{first + block * stride, 1, random_.below(1 << 20)}.in_line(0));
        }
        check(backlog_add(index(), batch.data(), batch.size()));
    }

    void commit() { check(backlog_commit(index(), nullptr, 0)); }

    void compact() {
        commit();
        check(backlog_compact(index(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
    }

    // The owners of an address, and the pages that a cold reader reads to find them.
    std::pair<size_t, uint64_t> look_up(uint64_t address) {
        const IndexHandle reader = open_on(disk, {});
        const uint64_t before = stats(reader.get()).pages_read;
        const backlog_range range{address, 1};
        const size_t rows = query_rows(reader.get(), {&range, 1}, 0)[0].size();
        return {rows, stats(reader.get()).pages_read - before};
    }

    backlog_index* index() { return index_.get(); }

    SimulatedDisk disk{1};

private:
    Random random_{1};
    IndexHandle index_ = open_on(
        disk,
        {.access = Access::create, .write_store_bytes = 4 << 20, .partition_records = 20'000});
};

TEST_F(Cost, UpdatesAndCommitsReadNothing) {
    add_blocks(0, 1000);
    compact();
    const uint64_t reads = disk.reads;
    for (uint64_t round = 1; round <= 40; round++) {
        // The first round overflows the write store.
        add_blocks(round << 20, round == 1 ? 100'000 : 100);
        const auto old = Reference{round, 1, 5}.in_line(0);
        check(backlog_remove(index(), &old, 1));
        const uint64_t syncs = stats(index()).syncs;
        commit();
        EXPECT_EQ(stats(index()).syncs, syncs + 1);
    }
    EXPECT_NE(backlog_compaction_due(index()), 0);
    EXPECT_GT(stats(index()).young_runs, 40U);
    EXPECT_EQ(disk.reads, reads);
    EXPECT_GT(look_up(1 << 20).first, 0U);
    EXPECT_GT(disk.reads, reads);
}

TEST_F(Cost, SnapshotsClonesAndDropsWriteNoRecords) {
    add_blocks(0, 50'000);
    commit();
    const backlog_stats before = stats(index());
    const uint64_t written = disk.bytes_written;
    const uint64_t reads = disk.reads;
    backlog_version version;
    check(backlog_snapshot(index(), {0}, &version));
    check(backlog_clone(index(), {1}, {0}, version));
    check(backlog_drop_line(index(), {0}));
    EXPECT_EQ(disk.bytes_written, written);
    commit();
    // The commit's own page, and the seal.
    EXPECT_EQ(disk.bytes_written - written, BACKLOG_PAGE_BYTES + 16U);
    EXPECT_EQ(disk.reads, reads);
    EXPECT_EQ(stats(index()).records_flushed, before.records_flushed);
    EXPECT_EQ(stats(index()).young_runs, before.young_runs);
    EXPECT_EQ(look_up(7).first, 2U);
}

TEST_F(Cost, AllOf300000OwnersOfOneExtentAreListed) {
    constexpr uint64_t owners = 300'000;
    std::vector<backlog_reference> batch;
    for (uint64_t owner = 0; owner < owners; owner++) {
        batch.push_back(Reference{1 << 20, 4096, owner * 7919 % owners}.in_line(0));
    }
    check(backlog_add(index(), batch.data(), batch.size()));
    for (int stage = 0; stage < 2; stage++) {
        const backlog_range inside{(1 << 20) + 100, 1};
        uint64_t next_inode = 0;
        query(index(), {&inside, 1}, 0,
              [&](const backlog_answer& answer) { next_inode += answer.inode == next_inode; });
        EXPECT_EQ(next_inode, owners);
        compact();
    }
}

TEST_F(Cost, OneHugeExtentIsFoundAndSlowsNothing) {
    const auto huge = Reference{0, uint64_t{1} << 40, 1}.in_line(0);
    check(backlog_add(index(), &huge, 1));
    add_blocks(10, 200'000, 2);
    compact();
    EXPECT_EQ(stats(index()).partitions, 11U);
    for (const uint64_t address : {1'000, 1'001, 399'000, 1 << 30}) {
        const auto [rows, pages] = look_up(address);
        EXPECT_EQ(rows, address % 2 == 0 && address < 400'000 ? 2U : 1U);
        EXPECT_LE(pages, 6U);
    }
}

TEST_F(Cost, BloomFiltersSpareMostRuns) {
    constexpr uint64_t runs = 30;
    for (uint64_t run = 0; run < runs; run++) {
        add_blocks(run, 20'000, runs);
        commit();
    }
    const auto [rows, pages] = look_up(300'000);
    EXPECT_EQ(rows, 1U);
    // A page of each filter, where a search would take three pages of each run.
    EXPECT_LE(pages, runs + 9);
}

TEST_F(Cost, CompactionRewritesOnlyThePartitionsThatChanged) {
    add_blocks(0, 400'000, 2);
    compact();
    const backlog_stats before = stats(index());
    add_blocks(401'001, 10, 2);
    compact();
    EXPECT_EQ(stats(index()).young_runs, 0U);
    EXPECT_LT(stats(index()).pages_written - before.pages_written,
              before.index_bytes / BACKLOG_PAGE_BYTES / 10);
    const uint64_t written = disk.bytes_written;
    check(backlog_compact(index(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
    EXPECT_EQ(disk.bytes_written, written);
}

TEST_F(Cost, MergingYoungRunsRewritesEachRecordFewTimes) {
    add_blocks(0, 700'000);
    compact();
    uint64_t rewritten_pages = 0;
    for (uint64_t round = 0; round < 3000; round++) {
        add_blocks(round, 100, 3000);
        commit();
        const uint64_t before = stats(index()).pages_written;
        check(backlog_compact(index(), BACKLOG_COMPACT_DUE, nullptr, nullptr));
        rewritten_pages += stats(index()).pages_written - before;
    }
    ASSERT_GT(stats(index()).young_runs, 0U);
    // A record takes about 7 bytes, and each of the 100 merges some 5 pages more.
    EXPECT_LT(rewritten_pages, 5 * 300'000 * 7 / BACKLOG_PAGE_BYTES + 500);
}

TEST_F(Cost, APurgeIsDueOnlyIfItWouldFreeMuch) {
    add_blocks(0, 10'000);
    compact();
    for (int round = 0; round < 40; round++) {
        backlog_version version;
        check(backlog_checkpoint(index(), nullptr));
        check(backlog_snapshot(index(), {0}, &version));
        check(backlog_drop_snapshot(index(), {0}, version));
    }
    commit();
    EXPECT_EQ(backlog_compaction_due(index()), 0);
    check(backlog_drop_line(index(), {0}));
    commit();
    check(backlog_compact(index(), BACKLOG_COMPACT_DUE, nullptr, nullptr));
    EXPECT_EQ(stats(index()).from_records, 0U);
}

TEST_F(Cost, AFirstCompactionCanBeStoppedAndLeavesNoFiles) {
    add_blocks(0, 200'000);
    commit();
    const auto names = disk.names();
    const backlog_progress stop_midway = [](void*, uint64_t done, uint64_t total) {
        return done > 0 && done < total ? 1 : 0;
    };
    EXPECT_EQ(backlog_compact(index(), BACKLOG_COMPACT_ALL, stop_midway, nullptr), BACKLOG_STOPPED);
    EXPECT_EQ(disk.names(), names);
    compact();
    EXPECT_EQ(look_up(199'999).first, 1U);
}

TEST_F(Cost, AChainOf10000ClonesInheritsInOneSpan) {
    constexpr uint64_t depth = 10'000;
    add_blocks(0, 1);
    for (uint64_t line = 0; line < depth; line++) {
        backlog_version version;
        check(backlog_checkpoint(index(), nullptr));
        check(backlog_snapshot(index(), {line}, &version));
        check(backlog_clone(index(), {line + 1}, {line}, version));
        check(backlog_drop_snapshot(index(), {line}, version));
    }
    compact();
    int answers = 0;
    query(open_on(disk, {}).get(), {&every_address, 1}, 0, [&](const backlog_answer& answer) {
        EXPECT_EQ(backlog_holder_set_size(answer.holders), depth + 1);
        EXPECT_EQ(spans(answer.holders).size(), 1U);
        answers++;
    });
    EXPECT_EQ(answers, 1);
}

TEST_F(Cost, FileBytesAreThoseOnTheDisk) {
    for (int round = 0; round < 3; round++) {
        add_blocks(0, 30'000);
        round == 1 ? compact() : commit();
        uint64_t bytes = 0;
        for (const std::string& name : disk.names()) {
            bytes += disk.contents(name).size();
        }
        EXPECT_EQ(stats(index()).index_bytes, bytes);
    }
}

}  // namespace
}  // namespace backlog::test
