// With file_env.h, all that includes RocksDB.
#include "btrfs/catalog/table.h"

#include "base/codec.h"
#include "btrfs/catalog/file_env.h"

#include <rocksdb/iterator.h>
#include <rocksdb/options.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <xxhash.h>
#include <algorithm>

namespace backlog::btrfs {
namespace {

constexpr uint64_t tail_bytes = 4096;

// A block holds some fifteen summaries: enough for the versions of a leaf to compress well, and few
// enough to unpack for a single lookup. Twice as many would save a sixth, and zstd a tenth, but
// either makes that lookup slower.
rocksdb::Options table_options(FileEnv& env) {
    static const rocksdb::Options common = [] {
        rocksdb::BlockBasedTableOptions table;
        table.format_version = 5;
        table.checksum = rocksdb::kXXH3;
        table.no_block_cache = true;
        table.block_size = 16 << 10;
        rocksdb::Options options;
        options.compression = rocksdb::kLZ4Compression;
        options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
        return options;
    }();
    rocksdb::Options options = common;
    options.env = &env;
    return options;
}

uint64_t hash_of(Bytes bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

// Of the stretch of the file that starts at `offset`, and that `seal` gives the size of.
Buffer read_tail(File& file, uint64_t offset, const TableSeal& seal) {
    Buffer tail(std::min(seal.bytes, std::max(seal.list_bytes, tail_bytes)));
    if (!file.read(offset + seal.bytes - tail.size(), tail)) {
        fail_damaged(file.path(), "its end cannot be read");
    }
    return tail;
}

[[noreturn]] void fail_seal(const File& file) {
    fail_damaged(file.path(), "its size or its last page is not what was written");
}

}  // namespace

struct Table::State {
    struct OpenPart {
        FileEnv env;
        rocksdb::SstFileReader reader{table_options(env)};
    };
    struct Part {
        Bytes last_key;  // Empty for the only one.
        uint64_t offset = 0;
        TableSeal seal;
        std::unique_ptr<OpenPart> open;
    };

    std::shared_ptr<File> file;
    Buffer tail;
    std::vector<Part> parts;
    std::mutex mutex;

    [[nodiscard]] std::unique_ptr<OpenPart> open(const Part& part) const {
        if (parts.size() > 1 &&
            hash_of(as_bytes(read_tail(*file, part.offset, part.seal))) != part.seal.tail_hash) {
            fail_seal(*file);
        }
        std::unique_ptr<OpenPart> opened(new OpenPart{FileEnv(file, part.offset, part.seal.bytes)});
        opened->env.check(opened->reader.Open(file->path()));
        return opened;
    }

    OpenPart& part(size_t number) {
        const std::scoped_lock lock(mutex);
        Part& wanted = parts[number];
        if (!wanted.open) {
            wanted.open = open(wanted);
        }
        return *wanted.open;
    }
};

Table::Table(const std::shared_ptr<File>& file, const TableSeal& seal) : state_(new State{file}) {
    if (file->size() != seal.bytes) {
        fail_seal(*file);
    }
    state_->tail = read_tail(*file, 0, seal);
    const Bytes tail = as_bytes(state_->tail);
    if (hash_of(tail) != seal.tail_hash || seal.list_bytes > tail.size()) {
        fail_seal(*file);
    }
    if (seal.list_bytes == 0) {
        state_->parts.push_back({.seal = seal});
    }
    for (Decoder in(tail.substr(tail.size() - seal.list_bytes), file->path().c_str());
         !in.done();) {
        state_->parts.push_back({in.get_bytes(), in.get(), {in.get(), in.get_fixed()}});
    }
}

Table::~Table() = default;

void Table::check() const {
    for (const State::Part& part : state_->parts) {
        const auto opened = state_->open(part);
        opened->env.check(opened->reader.VerifyChecksum());
    }
}

struct Table::Cursor::State {
    size_t part;
    FileEnv& env;
    std::unique_ptr<rocksdb::Iterator> iterator;
};

Table::Cursor::Cursor(const Table& table) : table_(&table) {}
Table::Cursor::Cursor(Cursor&&) noexcept = default;
Table::Cursor& Table::Cursor::operator=(Cursor&&) noexcept = default;
Table::Cursor::~Cursor() = default;

void Table::Cursor::enter(size_t part) {
    if (!state_ || state_->part != part) {
        auto& opened = table_->state_->part(part);
        std::unique_ptr<rocksdb::Iterator> iterator(opened.reader.NewIterator({}));
        state_ = std::make_unique<State>(State{part, opened.env, std::move(iterator)});
    }
}

bool Table::Cursor::settle() {
    while (!state_->iterator->Valid()) {
        state_->env.check(state_->iterator->status());
        if (state_->part + 1 == table_->state_->parts.size()) {
            return false;
        }
        enter(state_->part + 1);
        state_->iterator->SeekToFirst();
    }
    return true;
}

bool Table::Cursor::seek(Bytes key) {
    const auto& parts = table_->state_->parts;
    enter(std::ranges::lower_bound(parts.begin(), parts.end() - 1, key, {},
                                   &Table::State::Part::last_key) -
          parts.begin());
    state_->iterator->Seek(key);
    return settle();
}

bool Table::Cursor::next() {
    state_->iterator->Next();
    return settle();
}

Bytes Table::Cursor::key() const {
    return state_->iterator->key().ToStringView();
}

Bytes Table::Cursor::value() const {
    return state_->iterator->value().ToStringView();
}

struct TableWriter::Part::State {
    FileEnv env;
    rocksdb::SstFileWriter writer{rocksdb::EnvOptions(), table_options(env), nullptr,
                                  /*invalidate_page_cache=*/false};
};

TableWriter::Part::Part(TableWriter& table) : table_(table) {}
TableWriter::Part::~Part() = default;

void TableWriter::Part::put(Bytes key, Bytes value) {
    if (!state_) {
        state_.reset(new State{FileEnv(table_.file_)});
        state_->env.check(state_->writer.Open(table_.file_->path()));
    }
    state_->env.check(state_->writer.Put(key, value));
    last_key_ = key;
    bytes_ += key.size() + value.size();
}

void TableWriter::Part::flush() {
    if (!state_) {
        return;
    }
    // If memory runs out in here, RocksDB would abort in the writer's destructor. So it leaks.
    State* const finishing = state_.release();
    const rocksdb::Status status = finishing->writer.Finish();
    const std::unique_ptr<State> finished(finishing);
    finished->env.check(status);
    const std::string bytes = finished->env.take_written();
    bytes_ = 0;

    const std::scoped_lock lock(table_.mutex_);
    table_.file_->write(table_.end_, as_octets(bytes));
    Encoder entry;
    entry.put(table_.end_, bytes.size());
    entry.put_fixed(
        hash_of(Bytes(bytes).substr(bytes.size() - std::min<size_t>(bytes.size(), tail_bytes))));
    table_.listed_.emplace(last_key_, entry.take());
    table_.end_ += bytes.size();
}

TableSeal TableWriter::finish() {
    TableSeal seal{.bytes = end_};
    if (listed_.size() > 1) {
        Encoder out;
        for (const auto& [key, rest] : listed_) {
            out.put_bytes(key);
            out.put_raw(rest);
        }
        const std::string list = out.take();
        file_->write(end_, as_octets(list));
        seal = {.bytes = end_ + list.size(), .list_bytes = list.size()};
    }
    file_->sync();
    seal.tail_hash = hash_of(as_bytes(read_tail(*file_, 0, seal)));
    return seal;
}

}  // namespace backlog::btrfs
