// An immutable, compressed file of sorted keys and values, which RocksDB writes and reads through
// the I/O interface. The index's commit says which tables exist, so there is no second log or
// manifest to keep in step with it, and no lock between readers and the writer.
//
// RocksDB reads a table's whole index when it opens it, and compresses on one thread. So a large
// file is several RocksDB tables, its *parts*, which are opened as they are needed and are made
// side by side.
#pragma once

#include "base/bytes.h"
#include "base/files.h"

#include <map>
#include <mutex>

namespace backlog::btrfs {

// Tells a table from any other file. RocksDB's checksums cover all but the footer.
struct TableSeal {
    uint64_t bytes = 0;
    uint64_t tail_hash = 0;
    uint64_t list_bytes = 0;  // Of the list of parts that ends the file. None if it is one part.

    bool operator==(const TableSeal&) const = default;
};

// Any fault of the file's content is a BACKLOG_DAMAGED error that names it. Threads may share
// a table, but not a cursor.
class Table {
public:
    class Cursor {
    public:
        explicit Cursor(const Table& table);
        Cursor(Cursor&&) noexcept;
        Cursor& operator=(Cursor&&) noexcept;
        ~Cursor();

        // Both return whether the cursor is on an entry. Seeking finds the first key not below.
        bool seek(Bytes key);
        bool next();

        // Valid until the cursor moves.
        [[nodiscard]] Bytes key() const;
        [[nodiscard]] Bytes value() const;

    private:
        struct State;
        const Table* table_;
        std::unique_ptr<State> state_;  // For the part that it is in.

        void enter(size_t part);
        bool settle();
    };

    // Keeps the file open, so it may be deleted afterwards.
    Table(const std::shared_ptr<File>& file, const TableSeal& seal);
    ~Table();

    // Reads the whole file, and checks every checksum.
    void check() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

class TableWriter {
public:
    // So many bytes of keys and values make a part.
    static constexpr size_t part_bytes = 4 << 20;

    // Gathers a part in memory. Its keys must ascend, and none may lie among another part's.
    class Part {
    public:
        explicit Part(TableWriter& table);
        ~Part();

        void put(Bytes key, Bytes value);
        [[nodiscard]] bool is_full() const { return bytes_ >= part_bytes; }
        // Adds what it has to the file, and starts anew. Parts may do so in any order, and on
        // several threads.
        void flush();

    private:
        struct State;
        TableWriter& table_;
        std::unique_ptr<State> state_;
        std::string last_key_;
        size_t bytes_ = 0;
    };

    // The file is new and empty.
    explicit TableWriter(std::shared_ptr<File> file) : file_(std::move(file)) {}

    // Syncs the file, which must have a part, but not its directory.
    TableSeal finish();

private:
    std::shared_ptr<File> file_;
    std::mutex mutex_;
    uint64_t end_ = 0;
    std::map<std::string, std::string> listed_;  // By each part's last key, the rest of its entry.
};

}  // namespace backlog::btrfs
