// What the RocksDB contestants share: the settings that were fastest here, a radix sort, and sorted
// ingest. There is no compression and no background compaction, and compaction has every core.
#pragma once

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <array>
#include <numeric>
#include <thread>

#include "contestant.h"

namespace bench {

inline void require_ok(const rocksdb::Status& status) {
    if (!status.ok()) {
        throw std::runtime_error("RocksDB: " + status.ToString());
    }
}

template <size_t Size>
rocksdb::Slice slice(const std::array<char, Size>& bytes) {
    return {bytes.data(), Size};
}

// Sorts by the lowest `bits` of key(item), in two passes.
template <unsigned Bits, typename Item, typename Key>
void radix_sort(std::vector<Item>& items, std::vector<Item>& scratch, Key key) {
    constexpr uint32_t buckets = 1U << Bits / 2;
    scratch.resize(items.size());
    for (const unsigned shift : {0U, Bits / 2}) {
        std::array<uint32_t, buckets + 1> starts{};
        for (const Item& item : items) {
            starts[(key(item) >> shift) % buckets + 1]++;
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (const Item& item : items) {
            scratch[starts[(key(item) >> shift) % buckets]++] = item;
        }
        items.swap(scratch);
    }
}

// Indexes and filters stay in memory beside the cache, and do not count against it.
struct RocksStore {
    explicit RocksStore(std::string path) : directory(std::move(path)) {
        table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(12));
        table.checksum = rocksdb::kXXH3;
        options.create_if_missing = true;
        options.compression = rocksdb::kNoCompression;
        options.disable_auto_compactions = true;
        // With more levels, a full compaction would rewrite everything once for each.
        options.num_levels = 2;
        options.level0_slowdown_writes_trigger = 1 << 20;
        options.level0_stop_writes_trigger = 1 << 20;
        // RocksDB 7.8 may make one fewer than this, and runs a compaction of two as one.
        options.max_subcompactions = 4 * std::thread::hardware_concurrency();
        options.target_file_size_base = 16 << 20;
        options.max_write_buffer_number = 4;
        options.allow_concurrent_memtable_write = false;
        options.allow_fallocate = false;
        options.info_log_level = rocksdb::ERROR_LEVEL;
    }

    void open(uint64_t cache_budget) {
        db.reset();
        table.block_cache = rocksdb::NewLRUCache(cache_budget);
        options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
        rocksdb::DB* opened = nullptr;
        require_ok(rocksdb::DB::Open(options, directory, &opened));
        db.reset(opened);
    }

    // fill(writer) gives the keys in order.
    template <typename Fill>
    void ingest(Fill fill) {
        const std::string file = directory + "/checkpoint.table";
        rocksdb::SstFileWriter writer({}, options, nullptr, /*invalidate_page_cache=*/false);
        require_ok(writer.Open(file));
        fill(writer);
        require_ok(writer.Finish());
        rocksdb::IngestExternalFileOptions how;
        how.move_files = true;
        how.write_global_seqno = false;
        require_ok(db->IngestExternalFile({file}, how));
    }

    std::string directory;
    rocksdb::BlockBasedTableOptions table;
    rocksdb::Options options;
    std::unique_ptr<rocksdb::DB> db;
};

}  // namespace bench
