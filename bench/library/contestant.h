// What a contestant must do. Each keeps its files in the directory that it is given.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "workload.h"

namespace bench {

// Enough to hold any contestant's whole index, so that lookups measure the index and not the disk.
inline constexpr uint64_t cache_bytes = 256 << 20;

class Contestant {
public:
    virtual ~Contestant() = default;

    // Returns once the checkpoint is durable. Never compacts.
    virtual void commit(uint32_t checkpoint, std::span<const Update> updates) = 0;
    virtual void compact() {}
    // With an empty cache of this size.
    virtual void reopen(uint64_t /*cache_budget*/) {}
    // A batch of ranges of one length, in no order.
    virtual void look_up(std::span<const uint32_t> firsts, uint32_t length, Digest& digest) = 0;

    // So far, or 0 if the contestant does not count them.
    virtual uint64_t syncs() { return 0; }
    virtual uint64_t pages_read() { return 0; }
};

using MakeContestant = std::unique_ptr<Contestant> (*)(const std::string& directory);

std::unique_ptr<Contestant> make_backlog(const std::string& directory);
// Sorts each checkpoint into a table file, and ingests it.
std::unique_ptr<Contestant> make_rocksdb_ingest(const std::string& directory);
// Writes each checkpoint as one synced batch.
std::unique_ptr<Contestant> make_rocksdb_memtable(const std::string& directory);
// The same with the bulk-load memtable, which must be flushed before it can be searched.
std::unique_ptr<Contestant> make_rocksdb_vector(const std::string& directory);
// Ingests too, but has one key for each block, so that it can look up by MultiGet.
std::unique_ptr<Contestant> make_rocksdb_multiget(const std::string& directory);
// The same with smaller table blocks, which are quicker where they are not cached.
std::unique_ptr<Contestant> make_rocksdb_multiget_uncached(const std::string& directory);
// The paper's naive design: one B-tree table, updated in place.
std::unique_ptr<Contestant> make_naive_table(const std::string& directory);

}  // namespace bench
