// One handle's view of an index: its database, its write store and its cache.
//
// After a change fails for any reason but a refusal of its arguments, memory and disk may disagree,
// so the store refuses all further work. Opening it again recovers the last commit.
#pragma once

#include <backlog/backlog.h>

#include "store/database.h"
#include "store/holder_order.h"
#include "store/progress.h"

namespace backlog {

struct StoreOptions {
    Access access = Access::read;
    bool wait_for_lock = false;
    uint64_t write_store_bytes = 64 << 20;
    uint64_t cache_bytes = 64 << 20;
    uint64_t partition_records = 0;
};

enum class Update { add, remove };

class Store {
public:
    Store(std::unique_ptr<RawDirectory> directory, const StoreOptions& options);
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    ~Store();

    void reload();

    void update(Update kind, std::span<const backlog_reference> references);
    Checkpoint close_checkpoint();
    void edit_lines(const LineEdit& edit);
    void clear();
    void move(std::span<const backlog_move> moves);
    void commit(std::optional<Bytes> host_state);
    void compact(backlog_compaction how, const Progress& progress);

    // Readies a merge of every record that overlaps the range, unflushed ones included. It is valid
    // until the store's next call.
    Merge& merge(Addresses range);

    // Whoever caches by holder id keeps the pointer, to see when it changes.
    const std::shared_ptr<const HolderOrder>& holder_order();

    [[nodiscard]] const Database& database() const { return database_; }
    [[nodiscard]] backlog_stats stats() const;
    void require_usable() const;

private:
    template <typename Work>
    auto change(Work work);

    void validate(std::span<const backlog_reference> references) const;
    std::span<bl_record> unflushed() {
        return {write_store_.records, bl_write_store_count(&write_store_)};
    }
    bl_record& new_record(Update kind);
    void make_room();
    void flush_write_store();
    void spill();
    void spill_if_slow_to_scan();
    void shift_records(std::span<const backlog_move> moves);

    StoreOptions options_;
    Directory directory_;
    PageCache cache_;
    Database database_;
    Merge merge_;
    std::shared_ptr<const HolderOrder> holder_order_;

    // Allocated at the first update, and touched only as far as it fills.
    std::unique_ptr<bl_record[]> write_store_memory_;
    std::unique_ptr<uint8_t[]> flush_scratch_;
    bl_write_store write_store_{};
    bool checkpoint_has_updates_ = false;
    bool failed_ = false;
    uint64_t records_flushed_ = 0;
    uint64_t records_pruned_ = 0;
};

}  // namespace backlog
