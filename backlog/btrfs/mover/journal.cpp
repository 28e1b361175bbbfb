// Appends to the journal and replays it. Both go through take(), so they cannot disagree.
#include "btrfs/mover/journal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

namespace backlog::btrfs {
namespace {

constexpr Bytes magic = "BLdfrag1";
constexpr size_t record_header_bytes = 16;

enum class Record : uint8_t { begun = 1, copied = 2, finished = 3 };

Encoder start(Record kind) {
    Encoder out;
    out.put(static_cast<uint8_t>(kind));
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
        if (!file_.lock(false)) {
            if (errno != EWOULDBLOCK) {
                fail_system("lock", path_);
            }
            throw Error(BACKLOG_BUSY,
                        "another defragmentation or rewrite of this volume's files is running; "
                        "wait for it to end");
        }
        if (::fstat(file_.get(), &status) != 0) {
            fail_open(path_);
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
        Decoder in(Bytes(bytes).substr(end_), path_.c_str());
        const uint64_t length = in.get_fixed();
        const uint64_t checksum = in.get_fixed();
        const Bytes body = in.unread().substr(0, length);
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
    Decoder in(body, path_.c_str());
    const auto kind = static_cast<Record>(in.get_byte());
    if (kind == Record::begun) {
        while (!in.done()) {
            Batch batch = Batch::decode(in);
            unfinished_[next_number_++].batch = std::move(batch);
        }
    } else if (kind == Record::copied) {
        const auto entry = unfinished_.find(in.get());
        in.require(entry != unfinished_.end(), "a copy is of no batch");
        std::vector<uint64_t>& extents = entry->second.extents;
        for (extents.clear(); !in.done();) {
            extents.push_back(in.get());
        }
    } else {
        in.require(kind == Record::finished, "a record is of no known kind");
        while (!in.done()) {
            unfinished_.erase(in.get());
        }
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
    Encoder record;
    record.put_fixed(body.size());
    record.put_fixed(XXH64(body.data(), body.size(), 0));
    record.put_raw(body);
    write(record.take());
    take(body);
}

uint64_t Journal::begin(std::span<const Batch> batches) {
    const uint64_t first = next_number_;
    Encoder out = start(Record::begun);
    for (const Batch& batch : batches) {
        batch.encode(out);
    }
    append(out.take());
    return first;
}

void Journal::copied(uint64_t number, const std::vector<uint64_t>& extents) {
    Encoder out = start(Record::copied);
    out.put(number);
    for (const uint64_t extent : extents) {
        out.put(extent);
    }
    append(out.take());
    if (::fdatasync(file_.get()) != 0) {
        fail_system("write", path_);
    }
}

void Journal::finish(std::span<const uint64_t> numbers) {
    Encoder out = start(Record::finished);
    for (const uint64_t number : numbers) {
        out.put(number);
    }
    // Without the record a batch is only looked at again, so a full disk must not keep it here.
    const std::string body = out.take();
    if (guard([&] { append(body); }) != BACKLOG_OK) {
        take(body);
    }
}

}  // namespace backlog::btrfs
