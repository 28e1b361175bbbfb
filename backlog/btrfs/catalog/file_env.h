// Lends RocksDB one file, whatever name it asks for: to read, a stretch of a file of the I/O
// interface, and to write, a string.
//
// RocksDB takes failures as statuses. The exception behind each is kept, for check() to throw.
#pragma once

#include "base/bytes.h"
#include "base/fail.h"
#include "base/files.h"

#include <rocksdb/env.h>
#include <utility>

namespace backlog::btrfs {

class FileEnv final : public rocksdb::EnvWrapper {
public:
    explicit FileEnv(std::shared_ptr<File> file, uint64_t offset = 0, uint64_t bytes = 0)
        : EnvWrapper(rocksdb::Env::Default()),
          file_(std::move(file)),
          offset_(offset),
          bytes_(bytes) {}

    [[nodiscard]] std::string take_written() { return std::move(written_); }

    // Takes the result of a call into RocksDB. What no I/O explains is damage.
    void check(const rocksdb::Status& status) {
        if (thrown_) {
            std::rethrow_exception(std::exchange(thrown_, nullptr));
        }
        if (!status.ok()) {
            fail_damaged(file_->path(), status.ToString());
        }
    }

    rocksdb::Status GetFileSize(const std::string& /*name*/, uint64_t* bytes) override {
        *bytes = bytes_;
        return {};
    }
    rocksdb::Status NewRandomAccessFile(const std::string& /*name*/,
                                        std::unique_ptr<rocksdb::RandomAccessFile>* reader,
                                        const rocksdb::EnvOptions& /*options*/) override {
        return attempt([&] { *reader = std::make_unique<Reader>(*this); });
    }
    rocksdb::Status NewWritableFile(const std::string& /*name*/,
                                    std::unique_ptr<rocksdb::WritableFile>* writer,
                                    const rocksdb::EnvOptions& /*options*/) override {
        return attempt([&] { *writer = std::make_unique<Writer>(*this); });
    }
    rocksdb::Status DeleteFile(const std::string& /*name*/) override { return {}; }

private:
    class Reader final : public rocksdb::RandomAccessFile {
    public:
        explicit Reader(FileEnv& env) : env_(env) {}

        rocksdb::Status Read(uint64_t offset, size_t count, rocksdb::Slice* result,
                             char* scratch) const override {
            count = std::min<uint64_t>(count, env_.bytes_ - std::min(env_.bytes_, offset));
            return attempt([&] {
                const bool whole = env_.file_->read(env_.offset_ + offset,
                                                    {reinterpret_cast<uint8_t*>(scratch), count});
                *result = {scratch, whole ? count : 0};
            });
        }

    private:
        FileEnv& env_;
    };

    class Writer final : public rocksdb::WritableFile {
    public:
        explicit Writer(FileEnv& env) : env_(env) {}

        using WritableFile::Append;
        rocksdb::Status Append(const rocksdb::Slice& data) override {
            return attempt([&] { env_.written_.append(data.ToStringView()); });
        }
        rocksdb::Status Sync() override { return {}; }
        rocksdb::Status Flush() override { return {}; }
        rocksdb::Status Close() override { return {}; }

    private:
        FileEnv& env_;
    };

    template <typename Work>
    static rocksdb::Status attempt(Work work) {
        try {
            work();
            return {};
        } catch (...) {
            thrown_ = std::current_exception();
            return rocksdb::Status::IOError();
        }
    }

    std::shared_ptr<File> file_;
    uint64_t offset_;
    uint64_t bytes_;
    std::string written_;
    static inline thread_local std::exception_ptr thrown_;
};

}  // namespace backlog::btrfs
