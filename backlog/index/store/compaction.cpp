#include "index/store/compaction.h"

#include <algorithm>
#include <numeric>

#include "index/store/rewrite.h"

namespace backlog {
namespace {

// Each young run costs a lookup a probe, and each commit in the log costs an open a read.
constexpr size_t young_runs_max = 32;
constexpr uint64_t log_commits_max = 256;
constexpr size_t deletion_steps_max = 1 << 16;
// A merge holds a few groups of each input, so more young runs than this are first merged in turns.
constexpr size_t merged_runs_max = 256;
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

// A guess at what a purge would free: the records of a line that has ended, and once most holders
// have been replaced, those that only snapshots had. Smaller remains wait for the next fold.
uint64_t purgeable_records(const Manifest& state) {
    uint64_t records = 0;
    for (const Run& run : state.partitions) {
        const uint64_t drops = state.lines.drops() - run.purged_at_drops;
        if (drops > 0 && state.lines.find(run.main_line) == nullptr) {
            records += run.main_line_records;
        } else if (drops >= std::max(drops_min, state.lines.holder_count())) {
            records += run.closed_records();
        }
    }
    return records;
}

bool fold_due(const Database& database) {
    const Manifest& state = database.state();
    const uint64_t young = total_records(state.young);
    const uint64_t old = total_records(state.partitions);
    return database.has_cleared_runs() || state.deletions.step_count() > deletion_steps_max ||
           (young >= old / 2 &&
            (young >= fold_records_min || state.young.size() > young_runs_max)) ||
           purgeable_records(state) > old / 4;
}

class Compactor {
public:
    Compactor(Database& database, const HolderOrder& order, uint64_t partition_records,
              uint32_t threads, const Progress& progress)
        : database_(database),
          order_(order),
          partition_records_(partition_records),
          threads_(threads),
          progress_(progress) {
        const uint64_t records = total_records(state().partitions) + total_records(state().young);
        if (partition_records_ == 0) {
            partition_records_ = std::max(partition_records_min, records / partitions_wanted_max);
        }
    }

    void fold();
    void merge_young_runs();

private:
    [[nodiscard]] const Manifest& state() const { return database_.state(); }
    [[nodiscard]] Addresses share_of(size_t partition) const;
    bool has_young_records(Addresses starts);
    bool needs_folding(size_t partition);
    std::vector<Addresses> plan_fold();
    void fold_range(Addresses starts, bool is_last);
    std::vector<Run> rewrite(RewriteTask task, Manifest& next);
    void advance(uint64_t records);

    Database& database_;
    const HolderOrder& order_;
    uint64_t partition_records_;
    uint32_t threads_;
    const Progress& progress_;
    uint64_t records_done_ = 0;
    uint64_t records_total_ = 0;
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

void Compactor::advance(uint64_t records) {
    records_done_ = std::min(records_done_ + records, records_total_);
    if (!progress_(records_done_, records_total_)) {
        fail(BACKLOG_STOPPED, "compaction was stopped");
    }
}

std::vector<Run> Compactor::rewrite(RewriteTask task, Manifest& next) {
    task.on_records = [this](uint64_t records) { advance(records); };
    advance(0);
    try {
        return backlog::rewrite(database_, order_, task, next.last_serial);
    } catch (const Error& error) {
        if (error.status() == BACKLOG_NO_SPACE || error.status() == BACKLOG_STOPPED) {
            database_.remove_strays();
        }
        throw;
    }
}

void Compactor::fold_range(Addresses starts, bool is_last) {
    const auto replaced = [&](const Run& run) { return starts.contains(run.bounds().first); };
    RewriteTask task{.starts = starts,
                     .inputs = database_.runs().young(),
                     .run_records_max = partition_records_,
                     .threads = threads_};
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

void Compactor::fold() {
    const auto ranges = plan_fold();
    records_done_ = 0;
    records_total_ = total_records(state().young);
    for (const Run& run : state().partitions) {
        const auto holds_run = [&](Addresses range) { return range.contains(run.bounds().first); };
        records_total_ += std::any_of(ranges.begin(), ranges.end(), holds_run) ? run.records() : 0;
    }
    for (size_t done = 0; done < ranges.size(); done++) {
        fold_range(ranges[done], done + 1 == ranges.size());
    }
    if (ranges.empty() && (database_.commits_in_log() > 0 || !state().young.empty() ||
                           state().deletions.step_count() > 0)) {
        Manifest next = state();
        next.young.clear();
        next.deletions = {};
        database_.publish(std::move(next));
    }
}

// Takes the smallest runs, as many as it can while the largest is no larger than the rest together.
// A record's run then at least doubles each time that it is rewritten.
void Compactor::merge_young_runs() {
    Manifest next = state();
    records_done_ = 0;
    if (next.young.size() > young_runs_max) {
        RewriteTask task{.inputs = database_.runs().young()};
        std::stable_sort(task.inputs.begin(), task.inputs.end(), [](const auto& a, const auto& b) {
            return a->run().records() < b->run().records();
        });
        size_t taken = 0;
        uint64_t sum = 0;
        for (size_t count = 1; count <= std::min(task.inputs.size(), merged_runs_max); count++) {
            const uint64_t records = task.inputs[count - 1]->run().records();
            if (count <= 2 || records <= sum) {
                taken = count;
                records_total_ = sum + records;
            }
            sum += records;
        }
        next.young.clear();
        for (const auto& left : std::span(task.inputs).subspan(taken)) {
            next.young.push_back(left->run());
        }
        task.inputs.resize(taken);
        task.bloom_records = records_total_ <= bloom_records_max ? records_total_ : 0;
        const auto runs = rewrite(task, next);
        next.young.insert(next.young.end(), runs.begin(), runs.end());
    }
    database_.publish(std::move(next));
}

}  // namespace

bool compaction_due(const Database& database) {
    return database.state().young.size() > young_runs_max ||
           database.commits_in_log() > log_commits_max || fold_due(database);
}

void compact(Database& database, const HolderOrder& order, backlog_compaction how,
             uint64_t partition_records, uint32_t threads, const Progress& progress) {
    Compactor compactor(database, order, partition_records, threads, progress);
    while (database.state().young.size() > merged_runs_max) {
        compactor.merge_young_runs();
    }
    if (how == BACKLOG_COMPACT_ALL || fold_due(database)) {
        compactor.fold();
    } else if (compaction_due(database)) {
        compactor.merge_young_runs();
    }
}

}  // namespace backlog
