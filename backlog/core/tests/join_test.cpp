// The join of one reference's records, against sums that walk each holder's ancestry.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/core.h"
#include "base/tests/seeds.h"

namespace backlog::test {
namespace {

// A tree of lines, and the updates of one reference in it. A line's id is its number.
class Family {
public:
    using Member = std::pair<uint64_t, uint64_t>;

    Family() { start({0, 0}); }

    uint64_t start(Member origin) {
        const uint64_t line = origins_.size() + 1;
        allocated(bl_lines_start(&lines_, line, origin.first, origin.second));
        origins_[line] = origin;
        holders.insert({line, BL_HEAD});
        return line;
    }
    // Closes the open checkpoint.
    Member snapshot(uint64_t line) {
        allocated(bl_lines_keep(&lines_, line, open_));
        return *holders.insert({line, open_++}).first;
    }
    void drop(Member holder) {
        bl_lines_drop(&lines_, holder.first, holder.second);
        holders.erase(holder);
    }
    void update(uint64_t line, bool removes) {
        lives.push_back({line, removes ? 0 : open_, removes ? open_ : 0});
    }

    [[nodiscard]] std::map<Member, int> sums(const std::vector<bl_life>& given) const {
        std::map<Member, int> result;
        for (const Member& holder : holders) {
            int& sum = result[holder];
            for (Member at = holder; at.first != 0; at = origins_.at(at.first)) {
                for (const bl_life& life : given) {
                    if (life.line == at.first) {
                        sum += life.from != 0 && life.from <= at.second ? 1 : 0;
                        sum -= life.to != 0 && life.to <= at.second ? 1 : 0;
                    }
                }
            }
        }
        return result;
    }

    [[nodiscard]] std::vector<bl_life> joined(std::vector<bl_life> given) const {
        std::sort(given.begin(), given.end(), comes_before);
        std::vector<bl_record> records(given.size());
        for (size_t index = 0; index < given.size(); index++) {
            records[index].line = given[index].line;
            records[index].from = given[index].from;
            records[index].to = given[index].to;
        }
        std::vector<uint64_t> ranks(given.size());
        std::iota(ranks.begin(), ranks.end(), 0);
        Owned<bl_order, bl_order_release> order;
        allocated(bl_order_build(&order, &lines_));
        Owned<bl_join, bl_join_release> join;
        join.order = &order;
        join.last_checkpoint = open_;
        const bl_life* made = nullptr;
        const int64_t count =
            allocated(bl_join_lives(&join, {records.data(), ranks.data(), ranks.size()}, &made));
        return {made, made + count};
    }

    static bool comes_before(const bl_life& a, const bl_life& b) {
        return std::tie(a.line, a.from, a.to) < std::tie(b.line, b.from, b.to);
    }

    std::set<Member> holders;
    std::vector<bl_life> lives;

private:
    Owned<bl_lines, bl_lines_release> lines_;
    std::map<uint64_t, Member> origins_;
    uint64_t open_ = 1;
};

std::set<uint64_t> lines_among(const std::vector<bl_life>& lives) {
    std::set<uint64_t> lines;
    for (const bl_life& life : lives) {
        lines.insert(life.line);
    }
    return lines;
}

void grow_at_random(Family& family, Random& random) {
    for (uint64_t steps = random.one_of({10, 60, 200}); steps > 0; steps--) {
        const Family::Member holder = random.pick(family.holders);
        if (holder.second != BL_HEAD) {
            family.start(holder);
        } else if (random.percent(90)) {
            family.snapshot(holder.first);
        } else {
            family.update(holder.first, random.percent(40));
        }
        if (random.percent(holder.second == BL_HEAD ? 5 : 70) && family.holders.size() > 1) {
            family.drop(holder);
        }
    }
}

TEST(Join, EveryHolderKeepsItsSumOnRandomTrees) {
    uint64_t lifted = 0;
    for_each_seed(400, [&](uint64_t seed) {
        Random random(seed);
        Family family;
        family.update(1, false);
        grow_at_random(family, random);
        // As a move does: one update in all the heads, or in most.
        const uint64_t share = random.one_of({0, 60, 95, 100});
        const bool removes = random.percent(30);
        for (const auto& [line, version] : family.holders) {
            if (version == BL_HEAD && random.percent(share)) {
                family.update(line, removes);
            }
        }

        const auto lives = family.joined(family.lives);
        ASSERT_EQ(family.sums(lives), family.sums(family.lives));
        ASSERT_LE(lives.size(), family.lives.size());
        ASSERT_TRUE(std::is_sorted(lives.begin(), lives.end(), Family::comes_before));
        // Only lifting puts a life in a line that had no update.
        const auto before = lines_among(family.lives);
        const auto after = lines_among(lives);
        lifted += std::includes(before.begin(), before.end(), after.begin(), after.end()) ? 0 : 1;

        // The kernel joins some of the runs at a time.
        std::vector<bl_life> some{family.lives.front()};
        std::vector<bl_life> rest;
        for (const bl_life& life : std::span(family.lives).subspan(1)) {
            (random.percent(70) ? some : rest).push_back(life);
        }
        some = family.joined(some);
        rest.insert(rest.end(), some.begin(), some.end());
        ASSERT_EQ(family.sums(rest), family.sums(family.lives));
    });
    EXPECT_GT(lifted, 20U);
}

void expect_one_life_for_all(Family& family) {
    for (const auto& [line, version] : family.holders) {
        family.update(line, false);
    }
    const auto lives = family.joined(family.lives);
    ASSERT_EQ(lives.size(), 1U);
    EXPECT_EQ(lives[0].line, 1U);
    EXPECT_EQ(lives[0].to, 0U);
    EXPECT_EQ(family.sums(lives), family.sums(family.lives));
}

// On btrfs a snapshot is a clone of a version that is dropped at once.
TEST(Join, AnUpdateInEverySnapshotOfALineLeavesOneRecord) {
    Family family;
    for (int count = 0; count < 300; count++) {
        const auto version = family.snapshot(1);
        family.start(version);
        family.drop(version);
    }
    expect_one_life_for_all(family);
}

TEST(Join, AnUpdateInEveryCloneOfACloneLeavesOneRecord) {
    Family family;
    for (uint64_t line = 1; line < 300;) {
        const auto version = family.snapshot(line);
        line = family.start(version);
        family.drop(version);
    }
    expect_one_life_for_all(family);
}

TEST(Join, AReferenceThatNobodyHoldsLeavesNothing) {
    Family family;
    family.update(1, false);
    const auto version = family.snapshot(1);
    family.update(family.start(version), true);
    family.update(1, true);
    EXPECT_EQ(family.joined(family.lives).size(), 2U);
    family.drop(version);
    EXPECT_EQ(family.joined(family.lives).size(), 0U);
}

}  // namespace
}  // namespace backlog::test
