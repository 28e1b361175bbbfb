// Splits a stream of bytes into lines.
#include "support/line_reader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

namespace backlog::support {
namespace {

constexpr size_t buffer_bytes = 4 * line_bytes_max;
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
    explicit InputFile(const std::string& path)
        : path_(path),
          descriptor_(path == "-" ? dup(STDIN_FILENO)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
        if (descriptor_ < 0) {
            fail_to_read(path_);
        }
    }
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile() { close(descriptor_); }

    size_t read(char* buffer, size_t capacity) const {
        for (;;) {
            const ssize_t count = ::read(descriptor_, buffer, capacity);
            if (count >= 0) {
                return static_cast<size_t>(count);
            }
            if (errno != EINTR) {
                fail_to_read(path_);
            }
        }
    }

private:
    std::string path_;
    int descriptor_;
};

// Turns UTF-16 into UTF-8. Surrogates become U+FFFD: no input gives them a meaning.
class Utf16Source {
public:
    Utf16Source(ByteSource source, std::string pending, bool big_endian)
        : source_(std::move(source)), pending_(std::move(pending)), high_(big_endian ? 0 : 1) {}

    size_t operator()(char* buffer, size_t capacity) {
        while (pending_.size() < 2) {
            std::array<char, 4096> block{};
            const size_t count = source_(block.data(), block.size());
            if (count == 0) {
                return 0;
            }
            pending_.append(block.data(), count);
        }
        size_t taken = 0;
        size_t stored = 0;
        for (; taken + 2 <= pending_.size() && stored + 3 <= capacity; taken += 2) {
            const unsigned unit = static_cast<unsigned char>(pending_[taken + high_]) * 256U +
                                  static_cast<unsigned char>(pending_[taken + 1 - high_]);
            stored += encode(unit >= 0xd800 && unit <= 0xdfff ? 0xfffd : unit, buffer + stored);
        }
        pending_.erase(0, taken);
        return stored;
    }

private:
    static size_t encode(unsigned value, char* out) {
        if (value < 0x80) {
            out[0] = static_cast<char>(value);
            return 1;
        }
        const size_t bytes = value < 0x800 ? 2 : 3;
        for (size_t at = bytes - 1; at > 0; --at, value >>= 6) {
            out[at] = static_cast<char>(0x80 | (value & 0x3f));
        }
        out[0] = static_cast<char>((bytes == 2 ? 0xc0 : 0xe0) | value);
        return bytes;
    }

    ByteSource source_;
    std::string pending_;
    size_t high_;  // Which byte of a unit is the high one.
};

}  // namespace

ByteSource open_bytes(const std::string& path) {
    return [file = std::make_shared<InputFile>(path)](char* buffer, size_t capacity) {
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

void LineReader::read_byte_order_mark() {
    started_ = true;
    while (end_ < 3 && !exhausted_) {
        refill();
    }
    const std::string_view start(buffer_.data(), end_);
    if (start.starts_with("\xef\xbb\xbf")) {
        begin_ = 3;
    } else if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
        source_ = Utf16Source(std::move(source_), std::string(start.substr(2)), start[0] == '\xfe');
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
