// Splits a stream of bytes into lines.
#include "support/line_reader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

namespace backlog::support {
namespace {

constexpr size_t buffer_bytes = 4 * line_bytes_max;
constexpr int heed_ms = 100;
constexpr size_t skipped_mebibytes_max = 256;

std::string display_name(const std::string& path) {
    return path == "-" ? "standard input" : path;
}

[[noreturn]] void fail_to_read(const std::string& path) {
    const int code = errno;
    const backlog_status status =
        code == ENOENT ? BACKLOG_NOT_FOUND : (code == EACCES ? BACKLOG_PERMISSION : BACKLOG_IO);
    throw Error(status, fmt::format("cannot read {}: {}", display_name(path), strerror(code)));
}

class InputFile {
public:
    InputFile(const std::string& path, void (*heed)())
        : path_(path),
          heed_(heed),
          descriptor_(path == "-" ? dup(STDIN_FILENO)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
        if (descriptor_ < 0) {
            fail_to_read(path_);
        }
    }
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile() { close(descriptor_); }

    size_t read(char* buffer, size_t capacity) const {
        for (;;) {
            if (heed_ != nullptr) {
                heed_();
            }
            pollfd input{.fd = descriptor_, .events = POLLIN};
            if (const int ready = poll(&input, 1, heed_ms);
                ready == 0 || (ready < 0 && errno == EINTR)) {
                continue;
            }
            const ssize_t count = ::read(descriptor_, buffer, capacity);
            if (count >= 0) {
                return static_cast<size_t>(count);
            }
            if (errno != EINTR && errno != EAGAIN) {
                fail_to_read(path_);
            }
        }
    }

private:
    std::string path_;
    void (*heed_)();
    int descriptor_;
};

// `pending` begins with the mark, from which iconv takes the order of the bytes.
ByteSource from_utf16(const ByteSource& source, std::string pending, const std::string& name) {
    iconv_t opened = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(opened) == -1) {
        fail_to_read(name);
    }
    const std::shared_ptr<void> converter(opened, iconv_close);
    return [=](char* buffer, size_t capacity) mutable {
        size_t room = capacity;
        for (size_t count = 1; count > 0; pending.append(buffer, count)) {
            char* in = pending.data();
            size_t left = pending.size();
            const bool failed = iconv(converter.get(), &in, &left, &buffer, &room) == SIZE_MAX;
            pending.erase(0, pending.size() - left);
            if (room < capacity) {
                break;
            }
            if (failed && errno == EILSEQ) {
                throw Error(BACKLOG_INVALID, name + ": the text is not valid UTF-16");
            }
            count = source(buffer, capacity);
        }
        return capacity - room;
    };
}

}  // namespace

ByteSource open_bytes(const std::string& path, void (*heed)()) {
    return [file = std::make_shared<InputFile>(path, heed)](char* buffer, size_t capacity) {
        return file->read(buffer, capacity);
    };
}

LineReader::LineReader(ByteSource source, const std::string& path)
    : source_(std::move(source)), name_(display_name(path)), buffer_(buffer_bytes) {}

std::string LineReader::place() const {
    return fmt::format("{}, line {}", name_, line_number_);
}

void LineReader::fail(std::string_view message) const {
    throw Error(BACKLOG_INVALID, fmt::format("{}: {}", place(), message));
}

void LineReader::refill() {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
    line_feed_ = 0;
    const size_t count = source_(buffer_.data() + end_, buffer_.size() - end_);
    end_ += count;
    exhausted_ = count == 0;
}

// A blank disk that is named by mistake is one line, which must not be read to its end.
void LineReader::skip_buffer() {
    skipped_bytes_ += end_ - std::exchange(begin_, end_);
    if (skipped_bytes_ > skipped_mebibytes_max << 20) {
        fail(fmt::format("the line is longer than {} MiB; is this the right file, and is it text?",
                         skipped_mebibytes_max));
    }
}

// iconv cannot be left to choose: it takes text that has no mark for UTF-16 too.
void LineReader::read_byte_order_mark() {
    started_ = true;
    while (end_ < 3 && !exhausted_) {
        refill();
    }
    const std::string_view start(buffer_.data(), end_);
    if (start.starts_with("\xef\xbb\xbf")) {
        begin_ = 3;
    } else if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
        source_ = from_utf16(source_, std::string(start), name_);
        end_ = 0;
    }
}

// Where the first unread CR or LF is, or `end_`.
size_t LineReader::find_ending() {
    const std::string_view filled(buffer_.data(), end_);
    line_feed_ = std::min(filled.find('\n', std::max(begin_, line_feed_)), end_);
    return std::min(filled.substr(0, line_feed_).find('\r', begin_), line_feed_);
}

std::optional<std::string_view> LineReader::next() {
    if (!started_) {
        read_byte_order_mark();
    }
    for (;;) {
        if (after_carriage_return_ && begin_ < end_) {
            begin_ += buffer_[begin_] == '\n' ? 1 : 0;
            after_carriage_return_ = false;
        }
        const size_t ending = find_ending();
        const std::string_view line(buffer_.data() + begin_, ending - begin_);
        if (!skipping_ && line.size() > line_bytes_max) {
            ++line_number_;
            skipping_ = true;
            skipped_bytes_ = 0;
            throw LineTooLong(BACKLOG_INVALID,
                              fmt::format("{}: the line is longer than {} bytes; is this the "
                                          "right file, and is it text?",
                                          place(), line_bytes_max));
        }
        if (ending == end_ && !exhausted_) {
            if (skipping_) {
                skip_buffer();
            }
            refill();
            continue;
        }
        if (begin_ == end_) {
            return std::nullopt;
        }
        after_carriage_return_ = ending < end_ && buffer_[ending] == '\r';
        begin_ = std::min(ending + 1, end_);
        if (!std::exchange(skipping_, false)) {
            ++line_number_;
            return line;
        }
    }
}

}  // namespace backlog::support
