#include "index/store/store.h"

#include <algorithm>

#include "index/store/compaction.h"
#include "index/store/moves.h"

namespace backlog {
namespace {

// A query scans the write store, which is unsorted, so a large one is spilt to a run first. The
// limit grows with each spill: a host that alternates queries with updates then pays for the square
// root of their number, in runs to probe and in records to scan.
constexpr uint64_t scanned_records_min = 1024;
constexpr uint64_t scanned_records_per_run = 256;
// Holder ids are 32 bits wide.
constexpr uint64_t holders_max = INT32_MAX;

Directory& locked(Directory& directory, const StoreOptions& options) {
    if (options.access != Access::read) {
        directory.lock(options.wait_for_lock);
    }
    return directory;
}

bool is_refusal(backlog_status status) {
    return status == BACKLOG_INVALID || status == BACKLOG_NOT_FOUND || status == BACKLOG_EXISTS ||
           status == BACKLOG_STOPPED;
}

}  // namespace

Store::Store(std::unique_ptr<RawDirectory> directory, const StoreOptions& options)
    : options_(options),
      directory_(std::move(directory)),
      cache_(options.cache_bytes),
      database_(locked(directory_, options), options.access, cache_),
      write_store_(database_, options.write_store_bytes) {}

Store::~Store() {
    try {
        // After a failure the commit may have taken effect, and a reader may be relying on it.
        // After fork() the runs are still the parent's to commit.
        if (!failed_ && process_ == ::getpid()) {
            database_.discard_uncommitted_runs();
        }
    } catch (...) {
        // The next writer's recovery gives the space back.
    }
}

void Store::require_usable() const {
    if (failed_) {
        fail(BACKLOG_IO, "an earlier change to ", directory_.path(),
             " failed; close the index and open it again");
    }
}

template <typename Work>
auto Store::change(Work work) {
    require_usable();
    if (options_.access == Access::read) {
        fail(BACKLOG_INVALID, directory_.path(), " is open for reading only");
    }
    try {
        return work();
    } catch (const Error& error) {
        failed_ |= !is_refusal(error.status());
        throw;
    } catch (...) {
        failed_ = true;
        throw;
    }
}

void Store::reload() {
    require_usable();
    if (options_.access == Access::read) {
        database_.reload();
        holder_order_.reset();
    }
}

void Store::update(Update kind, std::span<const backlog_reference> references) {
    change([&] {
        write_store_.update(kind, references);
        checkpoint_has_updates_ |= !references.empty();
    });
}

Checkpoint Store::close_checkpoint() {
    return change([&] {
        checkpoint_has_updates_ = false;
        return database_.close_checkpoint();
    });
}

void Store::edit_lines(const LineEdit& edit) {
    change([&] {
        const bool drops =
            edit.kind == LineEdit::Kind::drop_head || edit.kind == LineEdit::Kind::drop_snapshot;
        if (!drops && database_.state().lines.holder_count() >= holders_max) {
            fail(BACKLOG_INVALID, "an index takes at most ", holders_max, " heads and snapshots");
        }
        database_.edit_lines(edit);
        holder_order_.reset();
    });
}

void Store::clear() {
    change([&] {
        write_store_.clear();
        checkpoint_has_updates_ = false;
        holder_order_.reset();
        database_.clear();
    });
}

void Store::move(std::span<const backlog_move> moves) {
    change([&] {
        const auto sorted = sort_moves(moves);
        require_movable(sorted, *holder_order(),
                        [&](Addresses range) -> Merge& { return merge(range); });
        shift_records(sorted);
    });
}

// Unflushed records are shifted where they lie. Those in runs are hidden, and their shifted copies
// enter the write store with their own checkpoints. A spill on the way writes runs that the floor
// does not hide, and that are not among those being read.
void Store::shift_records(std::span<const backlog_move> moves) {
    write_store_.shift(moves);

    const RunSet older = database_.runs();
    const Serial floor = successor(database_.state().last_serial);
    for (const backlog_move& move : moves) {
        const Addresses source = addresses_of(move.source);
        merge_.begin(source, database_.state().deletions);
        older.add_to(merge_, source);
        bool found = false;
        merge_.drain([&](ReferenceRecords records) {
            for (size_t index = 0; index < records.size() && records[0].start >= source.first;
                 index++) {
                bl_record record = records[index];
                record.start = shifted_start(move, record.start, record.length);
                write_store_.add(record);
                found = true;
            }
            return true;
        });
        if (found) {
            database_.hide(source, floor);
        }
    }
}

void Store::commit(std::optional<Buffer> host_state) {
    change([&] {
        if (checkpoint_has_updates_) {
            close_checkpoint();
        }
        write_store_.flush();
        database_.commit(std::move(host_state));
    });
}

void Store::compact(backlog_compaction how, const Progress& progress) {
    change([&] {
        if (database_.has_uncommitted_changes() || write_store_.size() > 0) {
            fail(BACKLOG_INVALID, "the index has uncommitted changes; commit before compacting");
        }
        backlog::compact(database_, *holder_order(), how, options_.partition_records,
                         options_.threads, progress);
    });
}

Merge& Store::merge(Addresses range) {
    merge_young(range);
    for (const auto& reader : database_.runs().partitions_in(range)) {
        merge_.add_run(*reader);
    }
    return merge_;
}

Merge& Store::merge_young(Addresses range) {
    if (write_store_.size() >
        scanned_records_min + scanned_records_per_run * database_.uncommitted_runs()) {
        change([&] { write_store_.spill(); });
    }
    merge_.begin(range, database_.state().deletions);
    write_store_.add_to(merge_, range);
    database_.runs().add_young_to(merge_, range);
    return merge_;
}

const std::shared_ptr<const HolderOrder>& Store::holder_order() {
    require_usable();
    if (!holder_order_) {
        holder_order_ = std::make_shared<HolderOrder>(database_.state().lines);
    }
    return holder_order_;
}

backlog_stats Store::stats() const {
    const Manifest& state = database_.state();
    const Lines::Counts lines = state.lines.counts();
    backlog_stats stats{.size = sizeof stats,
                        .format_version = manifest_format_version,
                        .checkpoints = raw(state.last_checkpoint),
                        .commits = state.commits,
                        .heads = lines.heads,
                        .snapshots = lines.snapshots,
                        .zombies = lines.zombies,
                        .partitions = state.partitions.size(),
                        .young_runs = state.young.size(),
                        .write_store_records = write_store_.size(),
                        .deletion_ranges = state.deletions.range_count(),
                        .index_bytes = database_.file_bytes(),
                        .records_flushed = write_store_.records_flushed(),
                        .records_pruned = write_store_.records_pruned(),
                        .pages_read = directory_.counts().pages_read,
                        .pages_written = directory_.counts().pages_written,
                        .syncs = directory_.counts().syncs};
    for (const auto& reader : database_.runs().all()) {
        const Run& run = reader->run();
        stats.from_records += run.summary.tables[BL_TABLE_FROM].records + run.open_records;
        stats.to_records += run.summary.tables[BL_TABLE_TO].records;
        stats.combined_records += run.closed_records();
    }
    return stats;
}

}  // namespace backlog
