// RocksDB in two layouts, since neither is the quicker at every work.
#include <rocksdb/memtablerep.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/slice_transform.h>

#include <algorithm>
#include <optional>

#include "key.h"
#include "rocksdb_store.h"

namespace bench {
namespace {

// Pairs keys that come in order. In this workload a remove directly follows the add that it ends.
class Pairing {
public:
    explicit Pairing(Digest& digest) : digest_(digest) {}
    Pairing(const Pairing&) = delete;
    Pairing& operator=(const Pairing&) = delete;
    ~Pairing() {
        if (open_) {
            open_->add_to(digest_, 0);
        }
    }

    void take(const Key& key) {
        if (open_) {
            open_->add_to(digest_, key.removes() ? key.checkpoint() : 0);
        }
        open_ = key.removes() ? std::nullopt : std::optional(key);
    }

private:
    Digest& digest_;
    std::optional<Key> open_;
};

class RocksContestant : public Contestant {
public:
    void compact() override {
        drop_iterators();
        require_ok(store_.db->CompactRange({}, nullptr, nullptr));
    }

    void reopen(uint64_t cache_budget) override {
        drop_iterators();
        store_.open(cache_budget);
    }

protected:
    explicit RocksContestant(const std::string& directory) : store_(directory) {}

    // Blocks have 22 bits, and none comes twice in a checkpoint.
    const std::vector<Key>& sorted_keys(uint32_t checkpoint, std::span<const Update> updates) {
        keys_.clear();
        for (const Update& update : updates) {
            keys_.push_back(Key::of(update, checkpoint));
        }
        radix_sort<22>(keys_, scratch_, [](const Key& key) { return key.block(); });
        return keys_;
    }

    const std::vector<uint32_t>& sorted_blocks(std::span<const uint32_t> blocks) {
        blocks_.assign(blocks.begin(), blocks.end());
        std::sort(blocks_.begin(), blocks_.end());
        return blocks_;
    }

    rocksdb::Iterator& iterator(bool for_points) {
        auto& kept = for_points ? points_ : ranges_;
        if (!kept) {
            rocksdb::ReadOptions how;
            how.prefix_same_as_start = for_points;
            how.total_order_seek = !for_points;
            kept.reset(store_.db->NewIterator(how));
        }
        return *kept;
    }

    RocksStore store_;

private:
    void drop_iterators() {
        points_.reset();
        ranges_.reset();
    }

    std::unique_ptr<rocksdb::Iterator> points_;
    std::unique_ptr<rocksdb::Iterator> ranges_;
    std::vector<Key> keys_;
    std::vector<Key> scratch_;
    std::vector<uint32_t> blocks_;
};

enum class Path { ingest, memtable, vector };

// A key for each update, with a prefix Bloom filter on the block. A batch is seeks in order.
class KeyPerUpdate final : public RocksContestant {
public:
    KeyPerUpdate(const std::string& directory, Path path)
        : RocksContestant(directory), path_(path) {
        store_.table.whole_key_filtering = false;
        store_.options.prefix_extractor.reset(
            rocksdb::NewFixedPrefixTransform(Key::block_prefix_bytes));
        if (path == Path::vector) {
            store_.options.memtable_factory = std::make_shared<rocksdb::VectorRepFactory>();
        }
        store_.open(cache_bytes);
    }

    void commit(uint32_t checkpoint, std::span<const Update> updates) override {
        const auto put_all = [&](auto& target) {
            for (const Key& key : sorted_keys(checkpoint, updates)) {
                require_ok(target.Put(slice(key.encode()), {}));
            }
        };
        if (path_ == Path::ingest) {
            store_.ingest(put_all);
            return;
        }
        batch_.Clear();
        put_all(batch_);
        rocksdb::WriteOptions how;
        how.sync = path_ == Path::memtable;
        how.disableWAL = path_ == Path::vector;
        require_ok(store_.db->Write(how, &batch_));
        if (path_ == Path::vector) {
            require_ok(store_.db->Flush({}));
        }
    }

    void look_up(std::span<const uint32_t> firsts, uint32_t length, Digest& digest) override {
        rocksdb::Iterator& cursor = iterator(length == 1);
        for (const uint32_t first : sorted_blocks(firsts)) {
            Pairing pairing(digest);
            for (cursor.Seek(slice(Key::first_of_block(first).encode())); cursor.Valid();
                 cursor.Next()) {
                const Key key = Key::decode(cursor.key().data());
                if (key.block() - first >= length) {
                    break;
                }
                pairing.take(key);
            }
            require_ok(cursor.status());
        }
    }

private:
    Path path_;
    rocksdb::WriteBatch batch_;
};

class Concatenate final : public rocksdb::MergeOperator {
public:
    bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
        if (in.existing_value == nullptr && in.operand_list.size() == 1) {
            out->existing_operand = in.operand_list[0];
            return true;
        }
        out->new_value = in.existing_value != nullptr ? in.existing_value->ToString() : "";
        for (const rocksdb::Slice& operand : in.operand_list) {
            out->new_value.append(operand.data(), operand.size());
        }
        return true;
    }
    [[nodiscard]] const char* Name() const override { return "Concatenate"; }
};

// A key for each block, whose value gathers its updates by merging. MultiGet needs whole keys, so
// only this layout can use it. It could not find an extent that began before the address.
class KeyPerBlock final : public RocksContestant {
public:
    KeyPerBlock(const std::string& directory, size_t table_block_bytes)
        : RocksContestant(directory) {
        store_.table.block_size = table_block_bytes;
        store_.table.data_block_index_type =
            rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
        store_.table.block_restart_interval = 4;
        store_.options.merge_operator = std::make_shared<Concatenate>();
        store_.options.optimize_filters_for_hits = true;
        store_.open(cache_bytes);
    }

    void commit(uint32_t checkpoint, std::span<const Update> updates) override {
        store_.ingest([&](rocksdb::SstFileWriter& writer) {
            for (const Key& key : sorted_keys(checkpoint, updates)) {
                const Key::Bytes bytes = key.encode();
                require_ok(
                    writer.Merge({bytes.data(), key_bytes}, {&bytes[key_bytes], rest_bytes}));
            }
        });
    }

    void look_up(std::span<const uint32_t> firsts, uint32_t length, Digest& digest) override {
        if (length == 1) {
            return get(sorted_blocks(firsts), digest);
        }
        rocksdb::Iterator& cursor = iterator(false);
        for (const uint32_t first : sorted_blocks(firsts)) {
            for (cursor.Seek({Key::first_of_block(first).encode().data(), key_bytes});
                 cursor.Valid() && block_of(cursor.key()) - first < length; cursor.Next()) {
                add_value(cursor.key(), cursor.value(), digest);
            }
            require_ok(cursor.status());
        }
    }

private:
    static constexpr size_t key_bytes = Key::block_prefix_bytes;
    static constexpr size_t rest_bytes = sizeof(Key::Bytes) - key_bytes;
    // RocksDB works on this many at a time in any case, and their values then stay in the cache.
    static constexpr size_t keys_per_call = 32;

    static uint32_t block_of(const rocksdb::Slice& key) {
        uint32_t block = 0;
        std::memcpy(&block, key.data(), key_bytes);
        return be32toh(block);
    }

    static void add_value(const rocksdb::Slice& key, const rocksdb::Slice& value, Digest& digest) {
        Pairing pairing(digest);
        const uint64_t high = uint64_t{block_of(key)} << 32;
        for (const char* at = value.data(); at < value.data() + value.size(); at += rest_bytes) {
            uint32_t inode = 0;
            uint64_t low = 0;
            std::memcpy(&inode, at, sizeof inode);
            std::memcpy(&low, at + sizeof inode, sizeof low);
            pairing.take({high | be32toh(inode), be64toh(low)});
        }
    }

    void get(std::span<const uint32_t> blocks, Digest& digest) {
        for (size_t count = 0; !blocks.empty(); blocks = blocks.subspan(count)) {
            count = std::min(blocks.size(), keys_per_call);
            for (size_t index = 0; index < count; index++) {
                encoded_[index] = htobe32(blocks[index]);
                names_[index] = {reinterpret_cast<const char*>(&encoded_[index]), key_bytes};
            }
            auto* family = store_.db->DefaultColumnFamily();
            if (count == 1) {
                statuses_[0] = store_.db->Get(how_, family, names_[0], values_.data());
            } else {
                store_.db->MultiGet(how_, family, count, names_.data(), values_.data(),
                                    statuses_.data(), /*sorted_input=*/true);
            }
            for (size_t index = 0; index < count; index++) {
                require_ok(statuses_[index]);
                add_value(names_[index], values_[index], digest);
                values_[index].Reset();
            }
        }
    }

    rocksdb::ReadOptions how_;
    std::array<uint32_t, keys_per_call> encoded_{};
    std::array<rocksdb::Slice, keys_per_call> names_;
    std::array<rocksdb::PinnableSlice, keys_per_call> values_;
    std::array<rocksdb::Status, keys_per_call> statuses_;
};

}  // namespace

std::unique_ptr<Contestant> make_rocksdb_ingest(const std::string& directory) {
    return std::make_unique<KeyPerUpdate>(directory, Path::ingest);
}

std::unique_ptr<Contestant> make_rocksdb_memtable(const std::string& directory) {
    return std::make_unique<KeyPerUpdate>(directory, Path::memtable);
}

std::unique_ptr<Contestant> make_rocksdb_vector(const std::string& directory) {
    return std::make_unique<KeyPerUpdate>(directory, Path::vector);
}

std::unique_ptr<Contestant> make_rocksdb_multiget(const std::string& directory) {
    return std::make_unique<KeyPerBlock>(directory, 16 << 10);
}

std::unique_ptr<Contestant> make_rocksdb_multiget_uncached(const std::string& directory) {
    return std::make_unique<KeyPerBlock>(directory, 4 << 10);
}

}  // namespace bench
