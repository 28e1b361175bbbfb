// The works that Backlog and its peers share. Each checks its contestant's answers, untimed,
// against those that the workload implies.
#include "works.h"

#include <benchmark/benchmark.h>

#include "contestant.h"
#include "scratch_directory.h"

namespace bench {
namespace {

constexpr uint32_t range_blocks = 10'000;
constexpr size_t range_count = 100;

struct Entry {
    explicit Entry(MakeContestant make) : contestant(make(directory.path())) {}

    void load() const {
        for (uint32_t index = 0; index < checkpoint_count; index++) {
            contestant->commit(index + 1, workload().checkpoints[index]);
        }
    }

    [[nodiscard]] Digest look_up(const Lookups& lookups) const {
        Digest digest;
        for (const uint32_t first : lookups.firsts) {
            contestant->look_up(first, lookups.length, digest);
        }
        return digest;
    }

    void require_right(const Lookups& lookups) const {
        if (look_up(lookups) != expected_digest(lookups)) {
            throw std::runtime_error("a contestant gave wrong answers");
        }
    }

    ScratchDirectory directory;
    std::unique_ptr<Contestant> contestant;
};

const Lookups every_block{{0}, UINT32_MAX};

// Times `work` on a new entry that has been through `prepare`.
template <typename Prepare, typename Work>
void time_fresh(benchmark::State& state, MakeContestant make, Prepare prepare, Work work) {
    workload();
    for ([[maybe_unused]] auto iteration : state) {
        state.PauseTiming();
        {
            const Entry entry(make);
            prepare(entry);
            const uint64_t syncs = entry.contestant->syncs();
            state.ResumeTiming();
            work(entry);
            state.PauseTiming();
            if (syncs > 0) {
                state.counters["syncs"] = static_cast<double>(entry.contestant->syncs() - syncs);
            }
            state.counters["bytes_per_update"] =
                static_cast<double>(entry.directory.file_bytes()) / update_count;
            entry.require_right(every_block);
        }
        state.ResumeTiming();
    }
    state.SetItemsProcessed(state.iterations() * update_count);
}

void update(benchmark::State& state, MakeContestant make) {
    time_fresh(
        state, make, [](const Entry&) {}, [](const Entry& entry) { entry.load(); });
}

void compact(benchmark::State& state, MakeContestant make) {
    time_fresh(
        state, make, [](const Entry& entry) { entry.load(); },
        [](const Entry& entry) { entry.contestant->compact(); });
}

// An item is a lookup if it is of one block, and otherwise an answer.
void look_up(benchmark::State& state, MakeContestant make, bool compacted, uint32_t length) {
    Lookups lookups{workload().targets, length};
    lookups.firsts.resize(length == 1 ? lookups.firsts.size() : range_count);
    const Entry entry(make);
    entry.load();
    if (compacted) {
        entry.contestant->compact();
    }
    // This also warms the cache.
    entry.require_right(lookups);
    uint64_t items = 0;
    for ([[maybe_unused]] auto iteration : state) {
        const Digest digest = entry.look_up(lookups);
        items += length == 1 ? lookups.firsts.size() : digest.answers;
    }
    state.SetItemsProcessed(static_cast<int64_t>(items));
}

template <typename... Arguments>
void enter(const std::string& name, int iterations, Arguments... arguments) {
    // The iterations are fixed because each trial of another count would load the index again.
    benchmark::RegisterBenchmark(name.c_str(), arguments...)
        ->Iterations(iterations)
        ->MeasureProcessCPUTime()
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
}

}  // namespace

void register_works() {
    enter("Update/backlog", 3, update, make_backlog);
    enter("Update/rocksdb_ingest", 3, update, make_rocksdb_ingest);
    enter("Update/rocksdb_memtable", 3, update, make_rocksdb_memtable);
    enter("Update/rocksdb_vector", 3, update, make_rocksdb_vector);
    enter("Update/naive", 1, update, make_naive_table);
    for (const auto& [name, make] :
         {std::pair<std::string, MakeContestant>("backlog", make_backlog),
          {"rocksdb", make_rocksdb_ingest}}) {
        enter("PointCompacted/" + name, 5, look_up, make, true, 1);
        enter("Point100Runs/" + name, 2, look_up, make, false, 1);
        enter("RangeCompacted/" + name, 10, look_up, make, true, range_blocks);
        enter("Compact/" + name, 3, compact, make);
    }
}

}  // namespace bench
