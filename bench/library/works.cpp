// The works that Backlog and its peers share. Each checks its contestant's answers, untimed,
// against those that the workload implies.
#include "works.h"

#include "contestant.h"
#include "scratch_directory.h"

namespace bench {
namespace {

constexpr uint32_t range_blocks = 10'000;
constexpr size_t range_count = 100;
constexpr size_t batch_lookups = 1'000;

struct Entry {
    explicit Entry(MakeContestant make) : contestant(make(directory.path())) {}

    void load() const {
        for (uint32_t index = 0; index < checkpoint_count; index++) {
            contestant->commit(index + 1, workload().checkpoints[index]);
        }
    }

    [[nodiscard]] Digest look_up(const Lookups& lookups, size_t batch) const {
        Digest digest;
        for (size_t done = 0; done < lookups.firsts.size(); done += batch) {
            contestant->look_up(std::span(lookups.firsts).subspan(done, batch), lookups.length,
                                digest);
        }
        return digest;
    }

    void require_right(const Lookups& lookups, size_t batch = 1) const {
        if (look_up(lookups, batch) != expected_digest(lookups)) {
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

struct Reading {
    bool compacted = true;
    uint32_t length = 1;
    size_t batch = batch_lookups;
    // If not 0, the contestant's files are this many times its cache.
    uint64_t times_cache = 0;
};

// An item is a lookup if it is of one block, and otherwise an answer.
void look_up(benchmark::State& state, MakeContestant make, Reading how) {
    Lookups lookups{workload().targets, how.length};
    lookups.firsts.resize(how.length == 1 ? lookups.firsts.size() : range_count);
    const Entry entry(make);
    entry.load();
    if (how.compacted) {
        entry.contestant->compact();
    }
    if (how.times_cache != 0) {
        entry.contestant->reopen(entry.directory.file_bytes() / how.times_cache);
    }
    // This also warms the cache.
    entry.require_right(lookups, how.batch);
    const Digest expected = expected_digest(lookups);
    const uint64_t pages = entry.contestant->pages_read();
    uint64_t items = 0;
    for ([[maybe_unused]] auto iteration : state) {
        if (entry.look_up(lookups, how.batch) != expected) {
            throw std::runtime_error("a contestant gave wrong answers");
        }
        items += how.length == 1 ? lookups.firsts.size() : expected.answers;
    }
    if (pages > 0) {
        state.counters["pages_read_per_item"] =
            static_cast<double>(entry.contestant->pages_read() - pages) /
            static_cast<double>(items);
    }
    state.SetItemsProcessed(static_cast<int64_t>(items));
}

}  // namespace

void register_works() {
    enter("Update/backlog", 3, update, make_backlog);
    enter("Update/rocksdb_ingest", 3, update, make_rocksdb_ingest);
    enter("Update/rocksdb_multiget", 3, update, make_rocksdb_multiget);
    enter("Update/rocksdb_memtable", 3, update, make_rocksdb_memtable);
    enter("Update/rocksdb_vector", 3, update, make_rocksdb_vector);
    enter("Update/naive", 1, update, make_naive_table);
    for (const auto& [name, make] :
         {std::pair<std::string, MakeContestant>("backlog", make_backlog),
          {"rocksdb", make_rocksdb_ingest},
          {"rocksdb_multiget", make_rocksdb_multiget}}) {
        // Backlog's passes are too short to time in as few.
        const int passes = name == "backlog" ? 20 : 2;
        enter("PointCompacted/" + name, 2 * passes, look_up, make, Reading{});
        enter("PointSingly/" + name, passes, look_up, make, Reading{.batch = 1});
        enter("Point100Runs/" + name, passes / 2, look_up, make, Reading{.compacted = false});
        enter("PointUncached/" + name, 3, look_up,
              make == make_rocksdb_multiget ? make_rocksdb_multiget_uncached : make,
              Reading{.times_cache = 20});
        enter("RangeCompacted/" + name, 2 * passes, look_up, make,
              Reading{.length = range_blocks, .batch = 1});
        enter("Compact/" + name, 3, compact, make);
    }
}

}  // namespace bench
