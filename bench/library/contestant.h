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
    virtual void look_up(uint32_t first_block, uint32_t length, Digest& digest) = 0;

    // Syncs so far, or 0 if the contestant does not count them.
    virtual uint64_t syncs() { return 0; }
};

using MakeContestant = std::unique_ptr<Contestant> (*)(const std::string& directory);

std::unique_ptr<Contestant> make_backlog(const std::string& directory);
// Sorts each checkpoint into a table file, and ingests it.
std::unique_ptr<Contestant> make_rocksdb_ingest(const std::string& directory);
// Writes each checkpoint as one synced batch.
std::unique_ptr<Contestant> make_rocksdb_memtable(const std::string& directory);
// The same with the bulk-load memtable, which must be flushed before it can be searched.
std::unique_ptr<Contestant> make_rocksdb_vector(const std::string& directory);
// The paper's naive design: one B-tree table, updated in place.
std::unique_ptr<Contestant> make_naive_table(const std::string& directory);

}  // namespace bench
