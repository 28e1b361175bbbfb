// The quick ways to an answer: outlines, the young runs' combined filter, and scans by column.
#include "base/tests/seeds.h"
#include "scenario.h"

namespace backlog::test {
namespace {

// Extents of many sizes around a few places, which may lie so far apart that outlines must round.
class Extents {
public:
    explicit Extents(uint64_t seed)
        : random_(seed),
          disk_(seed),
          unit_(random_.one_of({1, 4096})),
          far_(random_.one_of({0, 1ULL << 44, UINT64_MAX - (1ULL << 33)})),
          index_(open_on(disk_, {.access = Access::create,
                                 .cache_bytes = random_.one_of({1, 1 << 18, 1 << 22}),
                                 .partition_records = random_.one_of({700, 0})})) {}

    void commit(uint64_t updates) {
        for (; updates > 0; updates--) {
            const bool removes = !live_.empty() && random_.percent(25);
            if (removes) {
                std::swap(live_.back(), live_[random_.below(live_.size())]);
            } else {
                live_.push_back(new_extent());
            }
            const backlog_reference reference = live_.back().in_line(0);
            check((removes ? backlog_remove : backlog_add)(index_.get(), &reference, 1));
            model_.update(0, live_.back(), removes ? -1 : +1);
            live_.resize(live_.size() - (removes ? 1 : 0));
        }
        check(backlog_checkpoint(index_.get(), nullptr));
        if (++model_.last_checkpoint % 5 == 0) {
            check(backlog_snapshot(index_.get(), {0}, nullptr));
            model_.holders[{0, model_.last_checkpoint}] = model_.holders.at({0, BACKLOG_HEAD});
        }
        check(backlog_commit(index_.get(), nullptr, 0));
    }

    void compact() { check(backlog_compact(index_.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr)); }

    void compare() {
        std::vector<backlog_range> ranges;
        ranges.reserve(3'000);
        while (ranges.size() < 3'000) {
            const Reference& near = random_.pick(live_);
            const uint64_t edge = near.start + random_.one_of({0, near.length});
            ranges.push_back({edge - random_.below(2), random_.one_of({1, 1, 2, 40 * unit_})});
        }
        // Enough lookups to have the filters combined, of which the model checks the last.
        query(index_.get(), ranges, 0, [](const backlog_answer&) {});
        ranges.resize(150);
        ranges.push_back(every_address);
        ranges.push_back({address(), 9'000 * unit_});
        require_equal(index_.get(), model_, ranges, static_cast<uint32_t>(random_.below(2)));
    }

private:
    uint64_t address() { return random_.one_of({0, far_}) + random_.below(40'000) * unit_; }

    Reference new_extent() {
        Reference extent{.start = address(),
                         .length = (1 + random_.below(random_.percent(1) ? 300 : 4)) * unit_};
        if (!live_.empty() && random_.percent(10)) {
            extent = random_.pick(live_);
            extent.skip = random_.below(extent.length);
            extent.used = 1 + random_.below(extent.length - extent.skip);
        }
        extent.inode = random_.below(random_.percent(50) ? 2 : 100'000);
        return extent;
    }

    Random random_;
    SimulatedDisk disk_;
    uint64_t unit_;
    uint64_t far_;
    IndexHandle index_;
    Model model_;
    std::vector<Reference> live_;
};

TEST(Lookups, EqualTheModelAsRunsComeAndGo) {
    for_each_seed(6, [](uint64_t seed) {
        Extents extents(seed);
        for (int round = 0; round < 2; round++) {
            // Two runs are too few to combine, so the second comparison has some of each kind.
            for (const int runs : {6, 2}) {
                for (int run = 0; run < runs; run++) {
                    extents.commit(900);
                }
                extents.compare();
            }
            extents.compact();
            extents.compare();
        }
    });
}

class Blocks {
public:
    static constexpr uint64_t count = 600'000;

    explicit Blocks(uint64_t runs) : writer_(open_on(disk_)) {
        for (uint64_t run = 0; run < runs; run++) {
            for (uint64_t block = run; block < count; block += runs) {
                const auto added = Reference{block, 1, inode_of(block)}.in_line(0);
                check(backlog_add(writer_.get(), &added, 1));
            }
            check(backlog_commit(writer_.get(), nullptr, 0));
        }
    }

    void compact() { check(backlog_compact(writer_.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr)); }
    [[nodiscard]] uint64_t bytes() const { return stats(writer_.get()).index_bytes; }

    // Of lookups that come one at a time, after `warming` others.
    double pages_for_each_lookup(uint64_t cache_bytes, uint64_t warming) {
        const IndexHandle reader = open_on(disk_, {.cache_bytes = cache_bytes});
        constexpr uint64_t counted = 2'000;
        uint64_t before = 0;
        uint64_t right = 0;
        for (uint64_t lookup = 0; lookup < warming + counted; lookup++) {
            before = lookup == warming ? stats(reader.get()).pages_read : before;
            const backlog_range range{random_.below(count), 1};
            query(reader.get(), {&range, 1}, 0, [&](const backlog_answer& answer) {
                right += answer.inode == inode_of(range.start) ? 1 : count;
            });
        }
        EXPECT_EQ(right, warming + counted);
        return static_cast<double>(stats(reader.get()).pages_read - before) / counted;
    }

private:
    static uint64_t inode_of(uint64_t block) { return block * 0x9e3779b97f4a7c15 >> 24; }

    SimulatedDisk disk_{1};
    Random random_{1};
    IndexHandle writer_;
};

TEST(Lookups, ReadOnePageOfAnIndexTwentyTimesTheCache) {
    Blocks blocks(1);
    blocks.compact();
    EXPECT_LE(blocks.pages_for_each_lookup(blocks.bytes() / 20, 2'000), 1.0);
}

TEST(Lookups, GoOnWithEachRunsFilterIfTheCacheHasNoRoomToCombineThem) {
    Blocks blocks(60);
    EXPECT_EQ(blocks.pages_for_each_lookup(4 * blocks.bytes(), 12'000), 0);
    EXPECT_LT(blocks.pages_for_each_lookup(blocks.bytes() / 2, 12'000), 2);
}

}  // namespace
}  // namespace backlog::test
