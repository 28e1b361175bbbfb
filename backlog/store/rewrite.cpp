#include "store/rewrite.h"

#include <algorithm>
#include <utility>

#include "store/join.h"

namespace backlog {
namespace {

// Inputs are read once, through a cache of their own that holds little more than the read-ahead:
// the handle's cache keeps what queries need.
constexpr uint64_t cache_bytes_per_input = 64 * BL_PAGE_BYTES;
constexpr uint64_t cache_bytes_min = 1 << 20;
constexpr uint64_t cache_bytes_max = 32 << 20;
constexpr uint64_t records_per_report = 1 << 16;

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

    void append(bl_record record, Life life) {
        record.line = life.line;
        record.from = life.from;
        record.to = life.to;
        bl_run_append(&writer_, life.to == 0 ? BL_TABLE_FROM : BL_TABLE_COMBINED, &record);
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

}  // namespace

std::vector<Run> rewrite(const Database& database, const HolderOrder& order,
                         const RewriteTask& task, Serial& last_serial) {
    const Manifest& state = database.state();
    PageCache cache(
        std::clamp(task.inputs.size() * cache_bytes_per_input, cache_bytes_min, cache_bytes_max));
    std::vector<std::unique_ptr<RunReader>> readers;
    Merge merge;
    merge.begin(task.starts, state.deletions);
    for (const auto& input : task.inputs) {
        readers.push_back(std::make_unique<RunReader>(input->run(), input->file(), cache));
        merge.add_run(*readers.back());
    }

    std::vector<Run> runs;
    Join join(order, state.last_checkpoint);
    std::unique_ptr<Output> output;
    uint64_t unreported = 0;
    uint64_t previous_start = 0;
    merge.drain([&](ReferenceRecords records) {
        const uint64_t start = records[0].start;
        if (start < task.starts.first) {
            return true;
        }
        if (!output || (output->records() >= task.run_records_max && start != previous_start)) {
            if (output) {
                output->finish(runs);
            }
            const Serial serial = last_serial = successor(last_serial);
            const Run run{.serial = serial, .file = serial, .purged_at_drops = state.lines.drops()};
            output = std::make_unique<Output>(database.directory(), run, task.bloom_records);
        }
        previous_start = start;
        for (const Life& life : join.lives(records)) {
            output->append(records[0], life);
        }
        if ((unreported += records.size()) >= records_per_report) {
            task.on_records(std::exchange(unreported, 0));
        }
        return true;
    });
    if (output) {
        output->finish(runs);
    }
    return runs;
}

}  // namespace backlog
