// The worked examples of section 4 of "Tracking Back References in a Write-Anywhere File System"
// (Macko, Seltzer and Smith), record for record, and the traps that lie just beyond them.
#include <gtest/gtest.h>

#include "index/api/handle.h"
#include "scenario.h"

namespace backlog::test {
namespace {

// Block, inode, offset, line, from, to. In both of the last two, 0 stands for none.
using Records = std::vector<std::array<uint64_t, 6>>;
using Holders = std::set<Holder>;

constexpr uint64_t head = BACKLOG_HEAD;

class Paper : public testing::Test {
protected:
    // Commits checkpoints until `checkpoint` is the open one.
    void advance_to(uint64_t checkpoint, bool keep_each = true) {
        while (backlog_last_checkpoint(index()).number + 1 < checkpoint) {
            check(backlog_checkpoint(index(), nullptr));
            if (keep_each) {
                check(backlog_snapshot(index(), {0}, nullptr));
            }
            check(backlog_commit(index(), nullptr, 0));
        }
    }

    void add(uint64_t block, uint64_t inode, uint64_t offset, uint64_t line = 0) {
        const auto reference = Reference{block, 1, inode, offset}.in_line(line);
        check(backlog_add(index(), &reference, 1));
    }

    void remove(uint64_t block, uint64_t inode, uint64_t offset, uint64_t line = 0) {
        const auto reference = Reference{block, 1, inode, offset}.in_line(line);
        check(backlog_remove(index(), &reference, 1));
    }

    backlog_version snapshot(uint64_t line) {
        backlog_version version;
        check(backlog_checkpoint(index(), nullptr));
        check(backlog_snapshot(index(), {line}, &version));
        return version;
    }

    void compact() {
        check(backlog_commit(index(), nullptr, 0));
        check(backlog_compact(index(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
    }

    Records records() {
        Records all;
        index()->store.merge({}).drain([&](ReferenceRecords some) {
            for (size_t at = 0; at < some.size(); at++) {
                const bl_record& record = some[at];
                const auto& lines = index()->store.database().state().lines;
                all.push_back({record.start, record.inode, record.offset,
                               lines.find(LineNumber{record.line})->id, record.from, record.to});
            }
            return true;
        });
        return all;
    }

    Holders holders_of(uint64_t block) {
        Holders found;
        const backlog_range range{block, 1};
        const auto rows = query_rows(index(), {&range, 1}, 0);
        for (const Row& row : rows[0]) {
            found.insert(row.holder);
        }
        return found;
    }

    backlog_index* index() { return index_.get(); }

private:
    SimulatedDisk disk_{1};
    IndexHandle index_ = open_on(disk_);
};

TEST_F(Paper, AFileIsTruncated) {
    advance_to(4);
    add(100, 2, 0);
    add(101, 2, 1);
    advance_to(7);
    remove(101, 2, 1);
    advance_to(8);
    EXPECT_EQ(records(),
              (Records{{100, 2, 0, 0, 4, 0}, {101, 2, 1, 0, 0, 7}, {101, 2, 1, 0, 4, 0}}));
    EXPECT_EQ(stats(index()).from_records, 2U);
    EXPECT_EQ(stats(index()).to_records, 1U);
    compact();
    EXPECT_EQ(records(), (Records{{100, 2, 0, 0, 4, 0}, {101, 2, 1, 0, 4, 7}}));
    EXPECT_EQ(stats(index()).combined_records, 1U);
    EXPECT_EQ(holders_of(100), (Holders{{0, 4}, {0, 5}, {0, 6}, {0, 7}, {0, head}}));
    EXPECT_EQ(holders_of(101), (Holders{{0, 4}, {0, 5}, {0, 6}}));
}

TEST_F(Paper, ABlockIsReusedAndThenReplacedInAClone) {
    for (const auto& [from, to] : {std::pair(10, 12), std::pair(16, 20)}) {
        advance_to(from);
        add(103, 4, 0);
        advance_to(to);
        remove(103, 4, 0);
    }
    advance_to(30);
    add(103, 5, 2);
    advance_to(31);
    compact();
    Records joined{{103, 4, 0, 0, 10, 12}, {103, 4, 0, 0, 16, 20}, {103, 5, 2, 0, 30, 0}};
    EXPECT_EQ(records(), joined);

    check(backlog_clone(index(), {1}, {0}, {30}));
    advance_to(42, false);
    EXPECT_EQ(snapshot(1).number, 42U);
    remove(103, 5, 2, 1);
    add(107, 5, 2, 1);
    compact();
    joined.insert(joined.end(), {{103, 5, 2, 1, 0, 43}, {107, 5, 2, 1, 43, 0}});
    EXPECT_EQ(records(), joined);
    EXPECT_EQ(
        holders_of(103),
        (Holders{
            {0, 10}, {0, 11}, {0, 16}, {0, 17}, {0, 18}, {0, 19}, {0, 30}, {0, head}, {1, 42}}));
    EXPECT_EQ(holders_of(107), (Holders{{1, head}}));
}

TEST_F(Paper, UpdatesThatUndoEachOtherInOneCheckpointArePruned) {
    add(1, 1, 0);
    advance_to(2);
    remove(1, 1, 0);
    add(2, 1, 0);
    remove(2, 1, 0);
    add(1, 1, 0);
    advance_to(3);
    EXPECT_EQ(records(), (Records{{1, 1, 0, 0, 1, 0}}));
    EXPECT_EQ(stats(index()).records_pruned, 4U);
}

TEST_F(Paper, UpdatesInDifferentCheckpointsOfOneRunAreNot) {
    add(1, 1, 0);
    snapshot(0);
    remove(1, 1, 0);
    check(backlog_commit(index(), nullptr, 0));
    EXPECT_EQ(holders_of(1), (Holders{{0, 1}}));
}

TEST_F(Paper, ZombiesLastAsLongAsTheirDescendants) {
    add(1, 1, 0);
    for (uint64_t line = 0; line < 2; line++) {
        const backlog_version version = snapshot(line);
        check(backlog_clone(index(), {line + 1}, {line}, version));
        check(backlog_drop_snapshot(index(), {line}, version));
        check(backlog_drop_line(index(), {line}));
    }
    compact();
    EXPECT_EQ(stats(index()).zombies, 2U);
    EXPECT_EQ(holders_of(1), (Holders{{2, head}}));
    check(backlog_drop_line(index(), {2}));
    compact();
    EXPECT_EQ(stats(index()).zombies, 0U);
    EXPECT_EQ(records(), Records{});
}

TEST_F(Paper, AnOverrideLastsExactlyAsLongAsWhatItHides) {
    add(1, 1, 0);
    const backlog_version origin = snapshot(0);
    check(backlog_clone(index(), {1}, {0}, origin));
    remove(1, 1, 0, 1);
    remove(1, 1, 0, 0);
    compact();
    EXPECT_EQ(holders_of(1), (Holders{{0, 1}}));
    EXPECT_EQ(records().size(), 2U);
    check(backlog_drop_snapshot(index(), {0}, origin));
    compact();
    EXPECT_EQ(records(), Records{});
}

TEST_F(Paper, AMoveTakesEveryVersionAndFreesTheAddress) {
    add(1, 1, 0);
    check(backlog_clone(index(), {1}, {0}, snapshot(0)));
    compact();
    remove(1, 1, 0, 1);
    const backlog_move move{{1, 1}, 9};
    check(backlog_move_extents(index(), &move, 1));
    add(1, 7, 0, 1);
    for (int round = 0; round < 2; round++) {
        EXPECT_EQ(holders_of(9), (Holders{{0, 1}, {0, head}}));
        EXPECT_EQ(holders_of(1), (Holders{{1, head}}));
        compact();
    }
    EXPECT_EQ(stats(index()).deletion_ranges, 0U);
}

}  // namespace
}  // namespace backlog::test
