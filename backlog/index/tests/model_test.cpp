// Random histories against the brute-force model.
#include "base/tests/seeds.h"
#include "scenario.h"

namespace backlog::test {
namespace {

TEST(Model, EveryAnswerEqualsTheModel) {
    uint64_t zombies = 0;
    uint64_t partitions = 0;
    for_each_seed(60, [&](uint64_t seed) {
        SimulatedDisk disk(seed);
        disk.interrupts = seed % 2 == 0;
        Scenario scenario(seed, disk);
        scenario.run(500);
        scenario.compare();
        check(backlog_check(scenario.index(), nullptr, nullptr));
        zombies += stats(scenario.index()).zombies;
        partitions = std::max(partitions, stats(scenario.index()).partitions);
    });
    EXPECT_GT(zombies, 0U);
    EXPECT_GT(partitions, 16U);
}

TEST(Model, AReaderKeepsItsViewUntilItReloads) {
    for_each_seed(10, [](uint64_t seed) {
        SimulatedDisk disk(seed);
        Scenario scenario(seed, disk);
        scenario.open();
        const IndexHandle reader = open_on(disk, {.cache_bytes = 1});
        for (int round = 0; round < 8; round++) {
            const auto seen = scenario.commits().acknowledged.model;
            for (int step = 0; step < 40; step++) {
                scenario.step();
            }
            require_equal(reader.get(), *seen);
            check(backlog_reload(reader.get()));
            require_equal(reader.get(), *scenario.commits().acknowledged.model);
        }
    });
}

// Large enough for deep indexes, many windows in a merge, and merges of young runs.
class LargeHistory {
public:
    explicit LargeHistory(uint64_t seed)
        : random_(seed),
          disk_(seed),
          index_(open_on(disk_, {.access = Access::create,
                                 .write_store_bytes = 40'000,
                                 .cache_bytes = 1 << 16,
                                 .partition_records = 12'000,
                                 .threads = 3})) {}

    void run_checkpoint(uint64_t updates) {
        for (; updates > 0; updates--) {
            const bool removes = !live_.empty() && random_.percent(30);
            if (!removes) {
                live_.push_back(
                    {.start = random_.below(addresses),
                     .length = 1 + random_.below(random_.below(500) == 0 ? 1 << 20 : 64),
                     .inode = random_.below(1000)});
            }
            std::swap(live_.back(),
                      live_[removes ? random_.below(live_.size()) : live_.size() - 1]);
            const backlog_reference reference = live_.back().in_line(0);
            check((removes ? backlog_remove : backlog_add)(index_.get(), &reference, 1));
            model_.update(0, live_.back(), removes ? -1 : +1);
            live_.resize(live_.size() - (removes ? 1 : 0));
        }
        check(backlog_commit(index_.get(), nullptr, 0));
        model_.last_checkpoint++;
        if (model_.last_checkpoint % 25 == 1) {
            check(backlog_snapshot(index_.get(), {0}, nullptr));
            check(backlog_commit(index_.get(), nullptr, 0));
            model_.holders[{0, model_.last_checkpoint}] = model_.holders.at({0, BACKLOG_HEAD});
        }
        if (backlog_compaction_due(index_.get()) != 0) {
            check(backlog_compact(index_.get(), BACKLOG_COMPACT_DUE, nullptr, nullptr));
            EXPECT_EQ(backlog_compaction_due(index_.get()), 0);
            young_merges += stats(index_.get()).young_runs > 0 ? 1 : 0;
        }
    }

    void compare() {
        std::vector<backlog_range> ranges{every_address};
        for (int count = 0; count < 40; count++) {
            ranges.push_back({random_.below(addresses), random_.one_of({1, 1, 100, 100'000})});
        }
        require_equal(index_.get(), model_, ranges);
        check(backlog_check(index_.get(), nullptr, nullptr));
    }

    uint64_t young_merges = 0;

private:
    static constexpr uint64_t addresses = 1 << 22;

    Random random_;
    SimulatedDisk disk_;
    IndexHandle index_;
    Model model_;
    std::vector<Reference> live_;
};

TEST(Model, ALargeIndexThatCompactsWhenDue) {
    for_each_seed(1, [](uint64_t seed) {
        LargeHistory history(seed);
        history.run_checkpoint(60'000);
        history.compare();
        for (int checkpoint = 0; checkpoint < 70; checkpoint++) {
            history.run_checkpoint(300);
        }
        history.compare();
        EXPECT_GT(history.young_merges, 0U);
    });
}

TEST(Model, HundredsOfYoungRunsAreMergedInTurns) {
    SimulatedDisk disk(1);
    Random random(1);
    const IndexHandle index = open_on(disk);
    Model model;
    for (; model.last_checkpoint < 700; model.last_checkpoint++) {
        const Reference added{.start = random.below(500), .length = 3, .inode = random.next()};
        const backlog_reference reference = added.in_line(0);
        check(backlog_add(index.get(), &reference, 1));
        check(backlog_commit(index.get(), nullptr, 0));
        model.update(0, added, +1);
    }
    const backlog_progress stop_at_fold = [](void*, uint64_t, uint64_t total) {
        return total < 700 ? 0 : 1;
    };
    EXPECT_EQ(backlog_compact(index.get(), BACKLOG_COMPACT_ALL, stop_at_fold, nullptr),
              BACKLOG_STOPPED);
    EXPECT_LE(stats(index.get()).young_runs, 256U);
    require_equal(index.get(), model);
}

}  // namespace
}  // namespace backlog::test
