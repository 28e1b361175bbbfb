// Appends to the journal and replays it. Both go through take(), so they cannot disagree.
#include "btrfs/jobs/defrag/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

namespace backlog::btrfs::defrag {
namespace {

constexpr Bytes magic = "BLdfrag1";
constexpr size_t record_header_bytes = 16;

enum class Record : uint8_t { begun = 1, copied = 2, finished = 3 };

ByteWriter start(Record kind) {
    ByteWriter out;
    out.varint(static_cast<uint8_t>(kind));
    return out;
}

// Not BACKLOG_DAMAGED, which would have the index rebuilt.
[[noreturn]] void refuse_journal(const std::string& path) {
    throw Error(BACKLOG_UNSUPPORTED,
                path +
                    " is damaged, or the journal of a newer release; finish the work with that "
                    "release, or delete the file, which costs only some sharing");
}

}  // namespace

Journal::Journal(std::string path) : path_(std::move(path)) {
    // The process that held the lock may have removed the file before it let go.
    for (struct stat status{}; status.st_nlink == 0;) {
        file_ = open_path(path_, O_RDWR | O_CREAT | O_NOFOLLOW);
        if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
            if (errno != EWOULDBLOCK) {
                fail_system("lock", path_);
            }
            throw Error(BACKLOG_BUSY,
                        "another defragmentation of this volume is running; wait for it to end");
        }
        if (::fstat(file_.get(), &status) != 0) {
            fail_system("open", path_);
        }
        end_ = static_cast<uint64_t>(status.st_size);
    }
    replay();
}

Journal::~Journal() {
    if (unfinished_.empty()) {
        ::unlink(path_.c_str());
    }
}

void Journal::replay() {
    std::string bytes(end_, '\0');
    if (const int number = read_at(file_, 0, bytes.data(), bytes.size()); number != 0) {
        fail_system("read", path_, number);
    }
    end_ = 0;
    if (bytes.starts_with(magic)) {
        end_ = magic.size();
    } else if (bytes.size() >= magic.size() && bytes.front() != '\0') {
        refuse_journal(path_);
    }
    while (end_ > 0 && bytes.size() - end_ >= record_header_bytes) {
        ByteReader in(Bytes(bytes).substr(end_));
        const uint64_t length = in.fixed();
        const uint64_t checksum = in.fixed();
        const Bytes body = in.rest().substr(0, length);
        if (body.size() != length || XXH64(body.data(), body.size(), 0) != checksum) {
            break;
        }
        try {
            take(body);
        } catch (const Error&) {
            refuse_journal(path_);
        }
        end_ += record_header_bytes + length;
    }
    if (::ftruncate(file_.get(), static_cast<off_t>(end_)) != 0) {
        fail_system("write", path_);
    }
}

void Journal::take(Bytes body) {
    ByteReader in(body);
    const auto kind = static_cast<Record>(in.byte());
    if (kind == Record::begun) {
        while (!in.done()) {
            Batch batch = Batch::decode(in);
            unfinished_[next_number_++].batch = std::move(batch);
        }
    } else if (kind == Record::copied) {
        const auto entry = unfinished_.find(in.varint());
        if (entry == unfinished_.end()) {
            ByteReader::malformed();
        }
        std::vector<uint64_t>& extents = entry->second.extents;
        for (extents.clear(); !in.done();) {
            extents.push_back(in.varint());
        }
    } else if (kind == Record::finished) {
        while (!in.done()) {
            unfinished_.erase(in.varint());
        }
    } else {
        ByteReader::malformed();
    }
}

void Journal::write(Bytes bytes) {
    if (const int number = write_at(file_, end_, bytes); number != 0) {
        fail_system("write", path_, number);
    }
    end_ += bytes.size();
}

void Journal::append(const std::string& body) {
    if (end_ == 0) {
        write(magic);
        sync_directory(parent_path(path_));
    }
    ByteWriter record;
    record.fixed(body.size());
    record.fixed(XXH64(body.data(), body.size(), 0));
    record.raw(body);
    write(record.take());
    take(body);
}

uint64_t Journal::begin(std::span<const Batch> batches) {
    const uint64_t first = next_number_;
    ByteWriter out = start(Record::begun);
    for (const Batch& batch : batches) {
        batch.encode(out);
    }
    append(out.take());
    return first;
}

void Journal::copied(uint64_t number, const std::vector<uint64_t>& extents) {
    ByteWriter out = start(Record::copied);
    out.varint(number);
    for (const uint64_t extent : extents) {
        out.varint(extent);
    }
    append(out.take());
    if (::fdatasync(file_.get()) != 0) {
        fail_system("write", path_);
    }
}

void Journal::finish(std::span<const uint64_t> numbers) {
    ByteWriter out = start(Record::finished);
    for (const uint64_t number : numbers) {
        out.varint(number);
    }
    // Without the record a batch is only looked at again, so a full disk must not keep it here.
    const std::string body = out.take();
    if (guard([&] { append(body); }) != BACKLOG_OK) {
        take(body);
    }
}

}  // namespace backlog::btrfs::defrag
