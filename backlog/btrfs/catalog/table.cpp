// The only file that includes RocksDB.
#include "btrfs/catalog/table.h"

#include "base/system.h"

#include <fcntl.h>
#include <rocksdb/iterator.h>
#include <rocksdb/options.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <sys/stat.h>
#include <xxhash.h>

namespace backlog::btrfs {
namespace {

constexpr size_t tail_bytes = 4096;

// Summaries are packed already, and the library caches them unpacked: no compression, no cache.
const rocksdb::Options& table_options() {
    static const rocksdb::Options options = [] {
        rocksdb::BlockBasedTableOptions table;
        table.format_version = 5;
        table.checksum = rocksdb::kXXH3;
        table.no_block_cache = true;
        table.block_size = 4096;
        rocksdb::Options result;
        result.compression = rocksdb::kNoCompression;
        result.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
        return result;
    }();
    return options;
}

[[noreturn]] void fail_damaged(const std::string& path, const std::string& why) {
    throw Error(BACKLOG_DAMAGED, path + " is damaged: " + why);
}

void check_read(const rocksdb::Status& status, const std::string& path) {
    if (!status.ok()) {
        fail_damaged(path, status.ToString());
    }
}

void check_write(const rocksdb::Status& status, const std::string& path) {
    if (status.IsNoSpace()) {
        fail_system("write", path, ENOSPC);
    }
    if (!status.ok()) {
        throw Error(BACKLOG_IO, "cannot write " + path + ": " + status.ToString());
    }
}

TableSeal measure(const std::string& path) {
    const Descriptor file = try_open_path(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    struct stat status {};
    if (!file && errno == ENOENT) {
        throw Error(BACKLOG_DAMAGED, path + " is missing");
    }
    if (!file || ::fstat(file.get(), &status) != 0) {
        fail_system("open", path);
    }
    const auto bytes = static_cast<uint64_t>(status.st_size);
    std::string tail(std::min<uint64_t>(bytes, tail_bytes), '\0');
    if (read_at(file, bytes - tail.size(), tail.data(), tail.size()) != 0) {
        fail_damaged(path, "its end cannot be read");
    }
    return {bytes, XXH3_64bits(tail.data(), tail.size())};
}

}  // namespace

struct Table::State {
    std::string path;
    rocksdb::SstFileReader reader{table_options()};
};

Table::Table(const std::string& path, const TableSeal& seal) : state_(new State{path}) {
    if (measure(path) != seal) {
        fail_damaged(path, "its size or its last page is not what was written");
    }
    check_read(state_->reader.Open(path), path);
}

Table::~Table() = default;

void Table::check() const {
    check_read(state_->reader.VerifyChecksum(), state_->path);
}

struct Table::Cursor::State {
    const std::string& path;
    std::unique_ptr<rocksdb::Iterator> iterator;

    [[nodiscard]] bool valid() const {
        if (iterator->Valid()) {
            return true;
        }
        check_read(iterator->status(), path);
        return false;
    }
};

Table::Cursor::Cursor(const Table& table) : state_(new State{table.state_->path}) {
    state_->iterator.reset(table.state_->reader.NewIterator(rocksdb::ReadOptions()));
}

Table::Cursor::Cursor(Cursor&&) noexcept = default;
Table::Cursor& Table::Cursor::operator=(Cursor&&) noexcept = default;
Table::Cursor::~Cursor() = default;

bool Table::Cursor::seek(Bytes key) {
    state_->iterator->Seek(key);
    return state_->valid();
}

bool Table::Cursor::next() {
    state_->iterator->Next();
    return state_->valid();
}

Bytes Table::Cursor::key() const {
    return state_->iterator->key().ToStringView();
}

Bytes Table::Cursor::value() const {
    return state_->iterator->value().ToStringView();
}

struct TableWriter::State {
    std::string path;
    rocksdb::SstFileWriter writer;
};

TableWriter::TableWriter(const std::string& path) {
    // RocksDB would create the file readable by all.
    static_cast<void>(open_path(path, O_WRONLY | O_CREAT | O_EXCL));
    rocksdb::EnvOptions file;
    file.use_mmap_writes = false;
    file.allow_fallocate = false;
    file.bytes_per_sync = 2 << 20;  // Write back early, so that the final sync has little left.
    constexpr bool evict_from_page_cache = false;
    state_.reset(new State{path, {file, table_options(), nullptr, evict_from_page_cache}});
    check_write(state_->writer.Open(path), path);
}

TableWriter::~TableWriter() = default;

void TableWriter::put(Bytes key, Bytes value) {
    check_write(state_->writer.Put(key, value), state_->path);
}

TableSeal TableWriter::finish() {
    check_write(state_->writer.Finish(), state_->path);
    return measure(state_->path);
}

}  // namespace backlog::btrfs
