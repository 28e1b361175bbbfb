// Compaction on several threads. Where the threads meet is left to chance, and no result may be.
#include <thread>

#include "base/tests/seeds.h"
#include "index/api/handle.h"
#include "scenario.h"

namespace backlog::test {
namespace {

constexpr StoreOptions four_threads{
    .access = Access::create, .partition_records = 2'000, .threads = 4};

// Commits references that crowd into a few places, so that pieces of equal work differ in width.
Model fill_crowded(SimulatedDisk& disk, Random& random, int checkpoints, int adds_each) {
    const IndexHandle index = open_on(disk, four_threads);
    Model model;
    for (int checkpoint = 0; checkpoint < checkpoints; checkpoint++) {
        for (int count = 0; count < adds_each; count++) {
            const Reference added{
                .start = random.one_of({0, 1ULL << 40, UINT64_MAX - 9'000}) + random.below(4'000),
                .length = 1 + random.below(random.percent(1) ? 4'000 : 8),
                .inode = random.next()};
            const backlog_reference reference = added.in_line(0);
            check(backlog_add(index.get(), &reference, 1));
            model.update(0, added, +1);
        }
        check(backlog_commit(index.get(), nullptr, 0));
        model.last_checkpoint++;
    }
    return model;
}

TEST(Threads, EachTakesAnEqualPiece) {
    Random random(1);
    SimulatedDisk disk(1);
    const Model model = fill_crowded(disk, random, 2, 10'000);
    StoreOptions options = four_threads;
    // Enough for a quarter of the records, and too little for a third.
    options.partition_records = 6'000;
    const IndexHandle index = open_on(disk, options);
    check(backlog_compact(index.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
    require_equal(index.get(), model);
    const auto& partitions = index->store.database().state().partitions;
    ASSERT_EQ(partitions.size(), 4U);
    for (const auto& partition : partitions) {
        EXPECT_NEAR(static_cast<double>(partition.records()), 5'000, 500);
    }
}

TEST(Threads, AFailureInAnyLosesNothing) {
    for_each_seed(1, [](uint64_t seed) {
        Random random(seed);
        SimulatedDisk filled(seed);
        const Model model = fill_crowded(filled, random, 2, 2'500);
        uint64_t failures = 0;
        for (bool failed = true; failed; failures++) {
            SimulatedDisk disk = filled.after_kill();
            IndexHandle index = open_on(disk, four_threads);
            disk.operations_until_failure = 1 + 2 * failures;
            failed = backlog_compact(index.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr) != 0;
            ASSERT_EQ(failed, disk.operations_until_failure == 0) << backlog_error_message();
            disk.operations_until_failure = 0;
            index.reset();
            SimulatedDisk cut = disk.after_power_cut();
            require_equal(open_on(cut, four_threads).get(), model);
        }
        EXPECT_GT(failures, 15U);
    });
}

TEST(Threads, OnlyTheCallersHearsProgressAndItCanStopThemAll) {
    Random random(1);
    SimulatedDisk disk(1);
    fill_crowded(disk, random, 1, 300'000);
    const IndexHandle index = open_on(disk, four_threads);
    const auto names = disk.names();
    const backlog_progress stop_midway = [](void* caller, uint64_t done, uint64_t) {
        EXPECT_EQ(*static_cast<std::thread::id*>(caller), std::this_thread::get_id());
        return done > 0 ? 1 : 0;
    };
    auto caller = std::this_thread::get_id();
    EXPECT_EQ(backlog_compact(index.get(), BACKLOG_COMPACT_ALL, stop_midway, &caller),
              BACKLOG_STOPPED);
    EXPECT_EQ(disk.names(), names);
    check(backlog_compact(index.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
    EXPECT_EQ(stats(index.get()).from_records, 300'000U);
}

}  // namespace
}  // namespace backlog::test
