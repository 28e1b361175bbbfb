#include "store/compaction.h"

#include <algorithm>
#include <numeric>

#include "store/rewrite.h"

namespace backlog {
namespace {

// Each young run costs a lookup a probe, and each commit in the log costs an open a read.
constexpr size_t young_runs_max = 32;
constexpr uint64_t log_commits_max = 256;
constexpr size_t deletion_steps_max = 1 << 16;
// Below this, the young records cost less to read than folding them costs to publish.
constexpr uint64_t fold_records_min = 1 << 16;
constexpr uint64_t drops_min = 16;
// A filter is built in memory. A larger run goes without: there are few, and most lookups hit them.
constexpr uint64_t bloom_records_max = 16 << 20;

// Every reader keeps each partition open, so partitions grow once there are this many.
constexpr uint64_t partitions_wanted_max = 128;
constexpr uint64_t partition_records_min = 1 << 20;
// Neighbours are folded in one stream, which evens out their sizes. A fold publishes after this
// many, so that it needs little spare disk and can stop without losing its work.
constexpr size_t partitions_per_step = 16;

uint64_t total_records(const std::vector<Run>& runs) {
    return std::accumulate(runs.begin(), runs.end(), uint64_t{0},
                           [](uint64_t sum, const Run& run) { return sum + run.records(); });
}

bool fold_due(const Database& database) {
    const Manifest& state = database.state();
    const uint64_t young = total_records(state.young);
    const uint64_t old = total_records(state.partitions);
    const auto mostly_dropped = [&](const Run& run) {
        return state.lines.drops() - run.purged_at_drops >=
               std::max(drops_min, state.lines.holder_count());
    };
    return database.has_cleared_runs() || state.deletions.step_count() > deletion_steps_max ||
           (young >= old / 2 &&
            (young >= fold_records_min || state.young.size() > young_runs_max)) ||
           std::any_of(state.partitions.begin(), state.partitions.end(), mostly_dropped);
}

class Compactor {
public:
    Compactor(Database& database, const HolderOrder& order, uint64_t partition_records)
        : database_(database), order_(order), partition_records_(partition_records) {
        const uint64_t records = total_records(state().partitions) + total_records(state().young);
        if (partition_records_ == 0) {
            partition_records_ = std::max(partition_records_min, records / partitions_wanted_max);
        }
    }

    void fold(const Progress& progress);
    void merge_young_runs();

private:
    [[nodiscard]] const Manifest& state() const { return database_.state(); }
    [[nodiscard]] Addresses share_of(size_t partition) const;
    bool has_young_records(Addresses starts);
    bool needs_folding(size_t partition);
    std::vector<Addresses> plan_fold();
    void fold_range(Addresses starts, bool is_last);
    std::vector<Run> rewrite(const RewriteTask& task, Manifest& next);

    Database& database_;
    const HolderOrder& order_;
    uint64_t partition_records_;
    Merge probe_;
};

Addresses Compactor::share_of(size_t partition) const {
    const auto& partitions = state().partitions;
    return {partition == 0 ? 0 : partitions[partition].bounds().first,
            partition + 1 >= partitions.size() ? UINT64_MAX
                                               : partitions[partition + 1].bounds().first - 1};
}

bool Compactor::has_young_records(Addresses starts) {
    bool found = false;
    for (const auto& reader : database_.runs().young()) {
        probe_.begin(starts, state().deletions);
        probe_.add_run(*reader);
        probe_.drain([&](ReferenceRecords records) {
            found = records[0].start >= starts.first;
            return !found;
        });
        if (found) {
            break;
        }
    }
    return found;
}

bool Compactor::needs_folding(size_t partition) {
    const Run& run = state().partitions[partition];
    const Addresses share = share_of(partition);
    const Addresses used{run.bounds().first, std::min(run.bounds().last, share.last)};
    return run.purged_at_drops != state().lines.drops() ||
           state().deletions.hides_any(used, run.serial) || has_young_records(share);
}

// Returns the ranges to rewrite, each made of whole shares.
std::vector<Addresses> Compactor::plan_fold() {
    const auto& partitions = state().partitions;
    if (partitions.empty()) {
        return std::vector<Addresses>(state().young.empty() ? 0 : 1);
    }
    std::vector<Addresses> ranges;
    size_t joined = 0;
    for (size_t partition = 0; partition < partitions.size(); partition++) {
        // A small partition is the remainder of a split, or has been purged. It joins a neighbour.
        const bool small = partitions[partition].records() < partition_records_ / 4;
        if (!(small && joined > 0) && !needs_folding(partition)) {
            joined = 0;
        } else if (joined > 0 && (small || joined < partitions_per_step)) {
            ranges.back().last = share_of(partition).last;
            joined++;
        } else {
            ranges.push_back(share_of(partition));
            joined = 1;
        }
    }
    return ranges;
}

std::vector<Run> Compactor::rewrite(const RewriteTask& task, Manifest& next) {
    try {
        return backlog::rewrite(database_, order_, task, next.last_serial);
    } catch (const Error& error) {
        if (error.status() == BACKLOG_NO_SPACE) {
            database_.remove_strays();
        }
        throw;
    }
}

void Compactor::fold_range(Addresses starts, bool is_last) {
    const auto replaced = [&](const Run& run) { return starts.contains(run.bounds().first); };
    RewriteTask task{starts, database_.runs().young(), partition_records_};
    for (const auto& reader : database_.runs().partitions()) {
        if (replaced(reader->run())) {
            task.inputs.push_back(reader);
        }
    }
    Manifest next = state();
    const auto runs = rewrite(task, next);
    std::erase_if(next.partitions, replaced);
    const auto place =
        std::find_if(next.partitions.begin(), next.partitions.end(),
                     [&](const Run& run) { return run.bounds().first > starts.last; });
    next.partitions.insert(place, runs.begin(), runs.end());
    if (is_last) {
        next.young.clear();
        next.deletions = {};
    } else {
        next.deletions.hide(starts, successor(state().last_serial));
    }
    database_.publish(std::move(next));
}

void Compactor::fold(const Progress& progress) {
    const auto ranges = plan_fold();
    for (size_t done = 0; done < ranges.size(); done++) {
        if (!progress(done, ranges.size())) {
            fail(BACKLOG_STOPPED, "compaction was stopped");
        }
        fold_range(ranges[done], done + 1 == ranges.size());
    }
    if (ranges.empty() && (database_.commits_in_log() > 0 || !state().young.empty() ||
                           state().deletions.step_count() > 0)) {
        Manifest next = state();
        next.young.clear();
        next.deletions = {};
        database_.publish(std::move(next));
    }
    progress(ranges.size(), ranges.size());
}

// Takes the smallest runs, down to half the limit, and then each that is small beside their sum.
void Compactor::merge_young_runs() {
    Manifest next = state();
    if (next.young.size() > young_runs_max) {
        auto readers = database_.runs().young();
        std::stable_sort(readers.begin(), readers.end(), [](const auto& a, const auto& b) {
            return a->run().records() < b->run().records();
        });
        RewriteTask task;
        next.young.clear();
        for (const auto& reader : readers) {
            if (task.inputs.size() + young_runs_max / 2 < readers.size() ||
                reader->run().records() <= task.bloom_records / 4) {
                task.inputs.push_back(reader);
                task.bloom_records += reader->run().records();
            } else {
                next.young.push_back(reader->run());
            }
        }
        task.bloom_records = task.bloom_records <= bloom_records_max ? task.bloom_records : 0;
        const auto runs = rewrite(task, next);
        next.young.insert(next.young.end(), runs.begin(), runs.end());
    }
    database_.publish(std::move(next));
}

}  // namespace

bool maintenance_due(const Database& database) {
    return database.state().young.size() > young_runs_max ||
           database.commits_in_log() > log_commits_max || fold_due(database);
}

void compact(Database& database, const HolderOrder& order, backlog_compaction how,
             uint64_t partition_records, const Progress& progress) {
    Compactor compactor(database, order, partition_records);
    if (how == BACKLOG_COMPACT_ALL || fold_due(database)) {
        compactor.fold(progress);
    } else if (maintenance_due(database)) {
        compactor.merge_young_runs();
    }
}

}  // namespace backlog
