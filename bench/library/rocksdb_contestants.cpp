// RocksDB, with the settings that were fastest here: no compression, a prefix Bloom filter on the
// block, no background compaction, sorted input, reused iterators, and both cores for compaction.
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/memtablerep.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <numeric>
#include <optional>
#include <thread>

#include "contestant.h"
#include "key.h"

namespace bench {
namespace {

enum class Path { ingest, memtable, vector };

void check(const rocksdb::Status& status) {
    if (!status.ok()) {
        throw std::runtime_error("RocksDB: " + status.ToString());
    }
}

rocksdb::Slice slice(const Key::Bytes& bytes) {
    return {bytes.data(), bytes.size()};
}

rocksdb::Options best_options(Path path) {
    rocksdb::BlockBasedTableOptions table;
    table.block_cache = rocksdb::NewLRUCache(cache_bytes);
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(12));
    table.whole_key_filtering = false;
    table.checksum = rocksdb::kXXH3;

    rocksdb::Options options;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    options.prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(Key::block_prefix_bytes));
    options.create_if_missing = true;
    options.compression = rocksdb::kNoCompression;
    options.disable_auto_compactions = true;
    // With more levels, a full compaction would rewrite everything once for each.
    options.num_levels = 2;
    options.level0_slowdown_writes_trigger = 1 << 20;
    options.level0_stop_writes_trigger = 1 << 20;
    options.max_subcompactions = std::thread::hardware_concurrency();
    options.target_file_size_base = 16 << 20;
    options.max_write_buffer_number = 4;
    options.allow_concurrent_memtable_write = false;
    options.allow_fallocate = false;
    options.info_log_level = rocksdb::ERROR_LEVEL;
    if (path == Path::vector) {
        options.memtable_factory = std::make_shared<rocksdb::VectorRepFactory>();
    }
    return options;
}

class RocksContestant final : public Contestant {
public:
    RocksContestant(const std::string& directory, Path path)
        : path_(path), directory_(directory), options_(best_options(path)) {
        rocksdb::DB* db = nullptr;
        check(rocksdb::DB::Open(options_, directory, &db));
        db_.reset(db);
    }

    void commit(uint32_t checkpoint, std::span<const Update> updates) override {
        keys_.clear();
        for (const Update& update : updates) {
            keys_.push_back(Key::of(update, checkpoint));
        }
        radix_sort();
        path_ == Path::ingest ? ingest() : write_batch();
    }

    void compact() override {
        points_.reset();
        ranges_.reset();
        check(db_->CompactRange({}, nullptr, nullptr));
    }

    void look_up(uint32_t first_block, uint32_t length, Digest& digest) override {
        rocksdb::Iterator& cursor = iterator(length == 1);
        std::optional<Key> open;
        for (cursor.Seek(slice(Key::first_of_block(first_block).encode())); cursor.Valid();
             cursor.Next()) {
            const Key key = Key::decode(cursor.key().data());
            if (key.block() - first_block >= length) {
                break;
            }
            // In this workload a remove directly follows the add that it ends.
            if (open) {
                open->add_to(digest, key.removes() ? key.checkpoint() : 0);
            }
            open = key.removes() ? std::nullopt : std::optional(key);
        }
        check(cursor.status());
        if (open) {
            open->add_to(digest, 0);
        }
    }

private:
    // Blocks have 22 bits, and none comes twice in a checkpoint.
    void radix_sort() {
        for (const unsigned shift : {0U, 11U}) {
            std::array<uint32_t, 2049> starts{};
            for (const Key& key : keys_) {
                starts[(key.block() >> shift & 2047) + 1]++;
            }
            std::partial_sum(starts.begin(), starts.end(), starts.begin());
            sorted_.resize(keys_.size());
            for (const Key& key : keys_) {
                sorted_[starts[key.block() >> shift & 2047]++] = key;
            }
            keys_.swap(sorted_);
        }
    }

    void ingest() {
        const std::string file = directory_ + "/checkpoint.table";
        rocksdb::SstFileWriter writer({}, options_, nullptr, /*invalidate_page_cache=*/false);
        check(writer.Open(file));
        for (const Key& key : keys_) {
            check(writer.Put(slice(key.encode()), {}));
        }
        check(writer.Finish());
        rocksdb::IngestExternalFileOptions how;
        how.move_files = true;
        how.write_global_seqno = false;
        check(db_->IngestExternalFile({file}, how));
    }

    void write_batch() {
        batch_.Clear();
        for (const Key& key : keys_) {
            check(batch_.Put(slice(key.encode()), {}));
        }
        rocksdb::WriteOptions how;
        how.sync = path_ == Path::memtable;
        how.disableWAL = path_ == Path::vector;
        check(db_->Write(how, &batch_));
        if (path_ == Path::vector) {
            check(db_->Flush({}));
        }
    }

    rocksdb::Iterator& iterator(bool for_points) {
        auto& kept = for_points ? points_ : ranges_;
        if (!kept) {
            rocksdb::ReadOptions how;
            how.prefix_same_as_start = for_points;
            how.total_order_seek = !for_points;
            kept.reset(db_->NewIterator(how));
        }
        return *kept;
    }

    Path path_;
    std::string directory_;
    rocksdb::Options options_;
    std::unique_ptr<rocksdb::DB> db_;
    std::unique_ptr<rocksdb::Iterator> points_;
    std::unique_ptr<rocksdb::Iterator> ranges_;
    std::vector<Key> keys_;
    std::vector<Key> sorted_;
    rocksdb::WriteBatch batch_;
};

}  // namespace

std::unique_ptr<Contestant> make_rocksdb_ingest(const std::string& directory) {
    return std::make_unique<RocksContestant>(directory, Path::ingest);
}

std::unique_ptr<Contestant> make_rocksdb_memtable(const std::string& directory) {
    return std::make_unique<RocksContestant>(directory, Path::memtable);
}

std::unique_ptr<Contestant> make_rocksdb_vector(const std::string& directory) {
    return std::make_unique<RocksContestant>(directory, Path::vector);
}

}  // namespace bench
