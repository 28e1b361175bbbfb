#include "index/store/rewrite.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>
#include "base/blocked_signals.h"

#include "index/store/split.h"

namespace backlog {
namespace {

// Inputs are read once, through a cache of their own that holds little more than the read-ahead:
// the handle's cache keeps what queries need.
constexpr uint64_t cache_bytes_per_input = 64 * BL_PAGE_BYTES;
constexpr uint64_t cache_bytes_min = 1 << 20;
constexpr uint64_t cache_bytes_max = 32 << 20;
constexpr uint64_t records_per_report = 1 << 16;
constexpr std::chrono::milliseconds wait_per_report{50};

// A run file being written.
class Output {
public:
    Output(Directory& directory, const Run& run, uint64_t bloom_records)
        : run_(run),
          file_(directory.open(run.file_name(), Access::create)),
          pages_(file_, 0),
          bloom_(bl_bloom_words(bloom_records)) {
        bl_run_begin(&writer_, directory.random(), bloom_.data(), bloom_.size(), PageAppender::sink,
                     &pages_);
    }

    void append(bl_record record, bl_life life) {
        record.line = life.line;
        record.from = life.from;
        record.to = life.to;
        bl_run_append(&writer_, BL_TABLE_COMBINED, &record);
        run_.open_records += life.to == 0 ? 1 : 0;
        if (writer_.error != 0) [[unlikely]] {
            pages_.check(writer_.error);
        }
        records_++;
        // The Boyer-Moore majority vote.
        if (run_.main_line_records == 0) {
            run_.main_line = LineNumber{life.line};
        }
        run_.main_line_records += run_.main_line == LineNumber{life.line} ? 1 : UINT64_MAX;
    }

    [[nodiscard]] uint64_t records() const { return records_; }

    // A run in which nothing survived is left out. Its file goes with the other strays.
    void finish(std::vector<Run>& runs) {
        pages_.check(bl_run_finish(&writer_));
        run_.summary = writer_.summary;
        if (run_.records() > 0) {
            pages_.flush();
            file_->sync();
            runs.push_back(run_);
        }
    }

private:
    Run run_;
    uint64_t records_ = 0;
    std::shared_ptr<File> file_;
    PageAppender pages_;
    std::vector<uint64_t> bloom_;
    bl_run_writer writer_;
};

// Readers of a task's runs, for one of `threads` threads.
class Inputs {
public:
    Inputs(const RewriteTask& task, size_t threads)
        : cache_(std::max(cache_bytes_min, std::min(task.inputs.size() * cache_bytes_per_input,
                                                    cache_bytes_max / threads))) {
        for (const auto& input : task.inputs) {
            readers_.push_back(std::make_unique<RunReader>(input->run(), input->file(), cache_,
                                                           task.inputs.size()));
        }
    }

    [[nodiscard]] std::span<const std::unique_ptr<RunReader>> readers() const { return readers_; }

private:
    PageCache cache_;
    std::vector<std::unique_ptr<RunReader>> readers_;
};

class Rewriter {
public:
    Rewriter(const Database& database, const HolderOrder& order, const RewriteTask& task,
             Serial last_serial)
        : database_(database),
          order_(order),
          task_(task),
          pieces_(split_evenly(Inputs(task, 1).readers(), task.starts, task.threads,
                               task.run_records_max / 2 + 1)),
          last_serial_(raw(last_serial)) {}

    std::vector<Run> run();
    [[nodiscard]] Serial last_serial() const { return Serial{last_serial_.load()}; }

private:
    std::vector<Run> rewrite_piece(size_t piece);
    std::unique_ptr<Output> new_output();
    void report() { task_.on_records(unreported_.exchange(0)); }

    const Database& database_;
    const HolderOrder& order_;
    const RewriteTask& task_;
    std::vector<Addresses> pieces_;
    std::atomic<uint64_t> last_serial_;
    std::atomic<uint64_t> unreported_ = 0;
    // The caller's thread has failed, so nobody wants the other pieces.
    std::atomic<bool> abandoned_ = false;
};

std::unique_ptr<Output> Rewriter::new_output() {
    const Serial serial{++last_serial_};
    const Run run{
        .serial = serial, .file = serial, .purged_at_drops = database_.state().lines.drops()};
    return std::make_unique<Output>(database_.directory(), run, task_.bloom_records);
}

std::vector<Run> Rewriter::rewrite_piece(size_t piece) {
    const Addresses starts = pieces_[piece];
    const Inputs inputs(task_, pieces_.size());
    Merge merge;
    merge.begin(starts, database_.state().deletions);
    for (const auto& reader : inputs.readers()) {
        merge.add_run(*reader);
    }

    std::vector<Run> runs;
    Owned<bl_join, bl_join_release> join;
    join.order = order_.core();
    join.last_checkpoint = raw(database_.state().last_checkpoint);
    std::unique_ptr<Output> output;
    uint64_t uncounted = 0;
    uint64_t previous_start = 0;
    merge.drain([&](ReferenceRecords records) {
        const uint64_t start = records[0].start;
        if (start < starts.first) {
            return true;
        }
        if (!output || (output->records() >= task_.run_records_max && start != previous_start)) {
            if (output) {
                output->finish(runs);
            }
            output = new_output();
        }
        previous_start = start;
        const bl_life* lives = nullptr;
        const size_t count = allocated(bl_join_lives(&join, records, &lives));
        for (const bl_life& life : std::span(lives, count)) {
            output->append(records[0], life);
        }
        if ((uncounted += records.size()) < records_per_report) {
            return true;
        }
        unreported_ += std::exchange(uncounted, 0);
        if (piece == 0) {
            report();
        }
        return !abandoned_;
    });
    if (output && !abandoned_) {
        output->finish(runs);
    }
    return runs;
}

// The first piece is the caller's own. So is any other for which no thread can be started.
std::vector<Run> Rewriter::run() {
    std::vector<std::future<std::vector<Run>>> others;
    try {
        for (size_t piece = 1; piece < pieces_.size(); piece++) {
            const BlockedSignals blocked;
            others.push_back(std::async(std::launch::async | std::launch::deferred,
                                        [this, piece] { return rewrite_piece(piece); }));
        }
        std::vector<Run> runs = rewrite_piece(0);
        for (auto& other : others) {
            while (other.wait_for(wait_per_report) == std::future_status::timeout) {
                report();
            }
            const std::vector<Run> more = other.get();
            runs.insert(runs.end(), more.begin(), more.end());
        }
        return runs;
    } catch (...) {
        // Each future waits for its thread as it is destroyed.
        abandoned_ = true;
        throw;
    }
}

}  // namespace

std::vector<Run> rewrite(const Database& database, const HolderOrder& order,
                         const RewriteTask& task, Serial& last_serial) {
    Rewriter rewriter(database, order, task, last_serial);
    std::vector<Run> runs = rewriter.run();
    last_serial = rewriter.last_serial();
    return runs;
}

}  // namespace backlog
