// One handle's view of an index: its database, its write store and its cache.
//
// After a change fails for any reason but a refusal of its arguments, memory and disk may disagree,
// so the store refuses all further work. Opening it again recovers the last commit.
#pragma once

#include <unistd.h>

#include <backlog/backlog.h>

#include "index/store/database.h"
#include "index/store/holder_order.h"
#include "index/store/progress.h"
#include "index/store/write_store.h"

namespace backlog {

struct StoreOptions {
    Access access = Access::read;
    bool wait_for_lock = false;
    uint64_t write_store_bytes = 64 << 20;
    uint64_t cache_bytes = 64 << 20;
    uint64_t partition_records = 0;
    uint32_t threads = 1;
};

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
    void commit(std::optional<Buffer> host_state);
    void compact(backlog_compaction how, const Progress& progress);

    // Readies a merge of every record that overlaps the range, unflushed ones included. It is valid
    // until the store's next call.
    Merge& merge(Addresses range);
    // The same without the partitions.
    Merge& merge_young(Addresses range);
    [[nodiscard]] bool has_unflushed_records() const { return write_store_.size() > 0; }

    // Whoever caches by holder id keeps the pointer, to see when it changes.
    const std::shared_ptr<const HolderOrder>& holder_order();

    [[nodiscard]] const Database& database() const { return database_; }
    [[nodiscard]] backlog_stats stats() const;
    void require_usable() const;

private:
    template <typename Work>
    auto change(Work work);

    void shift_records(std::span<const backlog_move> moves);

    StoreOptions options_;
    Directory directory_;
    PageCache cache_;
    Database database_;
    WriteStore write_store_;
    Merge merge_;
    std::shared_ptr<const HolderOrder> holder_order_;
    bool checkpoint_has_updates_ = false;
    bool failed_ = false;
    pid_t process_ = ::getpid();
};

}  // namespace backlog
