#include "store/store.h"

#include <algorithm>

#include "store/compaction.h"
#include "store/moves.h"

namespace backlog {
namespace {

constexpr uint32_t known_flags =
    BACKLOG_COMPRESSED | BACKLOG_PREALLOCATED | BACKLOG_METADATA | 0xffff0000U;
// A query scans the write store, which is unsorted, so a large one is spilt to a run first. The
// limit grows with each spill: a host that alternates queries with updates then pays for the square
// root of their number, in runs to probe and in records to scan.
constexpr uint64_t scanned_records_min = 1024;
constexpr uint64_t scanned_records_per_run = 256;
// The write store is larger than the nearest caches, so its memory is asked for ahead of use.
constexpr size_t prefetch_bytes = 16 * sizeof(bl_record);
// Holder ids are 32 bits wide.
constexpr uint64_t holders_max = INT32_MAX;

Directory& locked(Directory& directory, const StoreOptions& options) {
    if (options.access != Access::read) {
        directory.lock(options.wait_for_lock);
    }
    return directory;
}

uint32_t write_store_capacity(uint64_t budget_bytes) {
    constexpr uint32_t sample = 1024;
    const uint64_t scratch_each =
        (bl_flush_scratch_bytes(sample) - bl_flush_scratch_bytes(0)) / sample + 1;
    return static_cast<uint32_t>(
        std::clamp<uint64_t>(budget_bytes / (sizeof(bl_record) + scratch_each), 1, INT32_MAX));
}

// A whole extent with no flags, far from any limit: the usual reference, and surely a good one.
bool is_plain(const backlog_reference& reference) {
    return (reference.skip | reference.used | reference.flags | reference.reserved |
            (reference.start | (reference.length - 1) | reference.offset) >> 62) == 0;
}

// Makes records of the references, up to the first of another line. Returns their number.
uint32_t copy_one_line(std::span<const backlog_reference> references, bl_record* records,
                       Life life) {
    const uint64_t id = references[0].line.id;
    uint32_t count = 0;
    for (; count < references.size() && references[count].line.id == id; count++) {
        const backlog_reference& reference = references[count];
        bl_record& record = records[count];
        __builtin_prefetch(reinterpret_cast<char*>(&record) + prefetch_bytes, 1);
        record.start = reference.start;
        record.length = reference.length;
        record.inode = reference.inode;
        record.offset = reference.offset;
        record.skip = reference.skip;
        record.used = bl_stored_window(reference.length, reference.skip, reference.used);
        record.flags = reference.flags;
        record.line = life.line;
        record.from = life.from;
        record.to = life.to;
    }
    return count;
}

// Returns what is wrong with a reference, or null.
const char* flaw_in(const backlog_reference& reference) {
    const uint64_t window = reference.used != 0 ? reference.used : reference.length;
    if (reference.start + reference.length <= reference.start) {
        return reference.length == 0 ? "its extent is empty"
                                     : "its extent runs past the last address";
    }
    if (((reference.flags & ~known_flags) | reference.reserved) != 0) {
        return "it has unknown flags";
    }
    if (reference.offset + window - 1 < reference.offset) {
        return "its window runs past the last file offset";
    }
    if (reference.skip != 0 && reference.used == 0) {
        return "its window is empty";
    }
    if ((window > reference.length || reference.skip > reference.length - window) &&
        (reference.flags & BACKLOG_COMPRESSED) == 0) {
        return "its window runs past its extent";
    }
    return nullptr;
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
      database_(locked(directory_, options), options.access, cache_) {}

Store::~Store() {
    try {
        // After a failure the commit may have taken effect, and a reader may be relying on it.
        if (!failed_) {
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

void Store::validate(std::span<const backlog_reference> references) const {
    for (size_t index = 0; index < references.size(); index++) {
        const backlog_reference& reference = references[index];
        if (const char* flaw = is_plain(reference) ? nullptr : flaw_in(reference)) {
            fail(BACKLOG_INVALID, "the reference from inode ", reference.inode, " to ",
                 reference.start, "+", reference.length, " is impossible: ", flaw);
        }
        if (index == 0 || reference.line.id != references[index - 1].line.id) {
            (void)database_.state().lines.head_of(LineId{reference.line.id});
        }
    }
}

void Store::update(Update kind, std::span<const backlog_reference> references) {
    change([&] {
        validate(references);
        checkpoint_has_updates_ |= !references.empty();
        const uint64_t checkpoint = raw(successor(database_.state().last_checkpoint));
        const bool adds = kind == Update::add;
        while (!references.empty()) {
            if (bl_write_store_full(&write_store_)) {
                make_room();
            }
            const uint32_t used = bl_write_store_count(&write_store_);
            const size_t room = std::min<size_t>(write_store_.capacity - used, references.size());
            const LineNumber line = database_.state().lines.head_of(LineId{references[0].line.id});
            const uint32_t copied =
                copy_one_line(references.first(room), write_store_.records + used,
                              {raw(line), adds ? checkpoint : 0, adds ? 0 : checkpoint});
            (adds ? write_store_.from_count : write_store_.to_count) += copied;
            references = references.subspan(copied);
        }
    });
}

inline bl_record& Store::new_record(Update kind) {
    if (bl_write_store_full(&write_store_)) [[unlikely]] {
        make_room();
    }
    return kind == Update::add ? *bl_write_store_add(&write_store_)
                               : *bl_write_store_remove(&write_store_);
}

void Store::make_room() {
    if (write_store_memory_) {
        spill();
        return;
    }
    const uint32_t capacity = write_store_capacity(options_.write_store_bytes);
    flush_scratch_ = std::make_unique_for_overwrite<uint8_t[]>(bl_flush_scratch_bytes(capacity));
    write_store_memory_ = std::make_unique_for_overwrite<bl_record[]>(capacity);
    write_store_ = {.records = write_store_memory_.get(), .capacity = capacity};
}

void Store::flush_write_store() {
    if (const uint64_t count = bl_write_store_count(&write_store_); count > 0) {
        const uint64_t flushed = database_.append_run(write_store_, flush_scratch_.get());
        records_flushed_ += flushed;
        records_pruned_ += count - flushed;
    }
}

void Store::spill() {
    flush_write_store();
    database_.flush_log();
}

void Store::spill_if_slow_to_scan() {
    if (bl_write_store_count(&write_store_) >
        scanned_records_min + scanned_records_per_run * database_.uncommitted_runs()) {
        change([&] { spill(); });
    }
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
        write_store_.from_count = 0;
        write_store_.to_count = 0;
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
    for (bl_record& record : unflushed()) {
        if (const backlog_move* move = move_of(moves, record.start)) {
            shift_record(*move, record);
        }
    }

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
                shift_record(move, record);
                if (record.from != 0) {
                    (new_record(Update::add) = record).to = 0;
                }
                if (record.to != 0) {
                    (new_record(Update::remove) = record).from = 0;
                }
                found = true;
            }
            return true;
        });
        if (found) {
            database_.hide(source, floor);
        }
    }
}

void Store::commit(std::optional<Bytes> host_state) {
    change([&] {
        if (checkpoint_has_updates_) {
            close_checkpoint();
        }
        flush_write_store();
        database_.commit(std::move(host_state));
    });
}

void Store::compact(backlog_compaction how, const Progress& progress) {
    change([&] {
        if (database_.has_uncommitted_changes() || bl_write_store_count(&write_store_) > 0) {
            fail(BACKLOG_INVALID, "the index has uncommitted changes; commit before compacting");
        }
        backlog::compact(database_, *holder_order(), how, options_.partition_records, progress);
    });
}

Merge& Store::merge(Addresses range) {
    spill_if_slow_to_scan();
    merge_.begin(range, database_.state().deletions);
    merge_.add_records(unflushed());
    database_.runs().add_to(merge_, range);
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
                        .write_store_records = bl_write_store_count(&write_store_),
                        .deletion_ranges = state.deletions.range_count(),
                        .file_bytes = database_.file_bytes(),
                        .records_flushed = records_flushed_,
                        .records_pruned = records_pruned_,
                        .pages_read = directory_.counts().pages_read,
                        .pages_written = directory_.counts().pages_written,
                        .syncs = directory_.counts().syncs};
    for (const auto& reader : database_.runs().all()) {
        const bl_table_summary* tables = reader->run().summary.tables;
        stats.from_records += tables[BL_TABLE_FROM].records;
        stats.to_records += tables[BL_TABLE_TO].records;
        stats.combined_records += tables[BL_TABLE_COMBINED].records;
    }
    return stats;
}

}  // namespace backlog
