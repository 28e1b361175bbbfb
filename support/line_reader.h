// Streams the lines of a text file, however it was saved.
//
// Lines end in LF, CRLF or CR, and the last needs no ending. A byte-order mark is dropped, and
// UTF-16 that has one is read as UTF-8. Memory is bounded by the longest line that is allowed.
#pragma once

#include <backlog/backlog.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace backlog::support {

// Stores up to `capacity` bytes and returns how many: 0 only at the end. Throws on failure.
using ByteSource = std::function<size_t(char* buffer, size_t capacity)>;

// A file, a pipe, or standard input for "-". Throws an error that names the path.
// `heed` runs before each read and often while it waits, and may throw to stop it.
ByteSource open_bytes(const std::string& path, void (*heed)() = nullptr);

inline constexpr size_t line_bytes_max = 65536;

// Thrown for a line past `line_bytes_max`. The reader can go on with the line after it, unless that
// is hundreds of megabytes away.
class LineTooLong : public Error {
public:
    using Error::Error;
};

class LineReader {
public:
    explicit LineReader(const std::string& path) : LineReader(open_bytes(path), path) {}

    // `path` is only for messages.
    LineReader(ByteSource source, const std::string& path);

    // The next line without its ending, valid until the next call. Blank lines are returned too.
    std::optional<std::string_view> next();

    // Of the line last returned, from 1.
    [[nodiscard]] uint64_t line_number() const { return line_number_; }

    // The path, or "standard input".
    [[nodiscard]] const std::string& name() const { return name_; }

    // "NAME, line N", to put before a message.
    [[nodiscard]] std::string place() const;

    // Throws BACKLOG_INVALID with "NAME, line N: `message`".
    [[noreturn]] void fail(std::string_view message) const;

private:
    void read_byte_order_mark();
    void refill();
    void skip_buffer();
    size_t find_ending();

    ByteSource source_;
    std::string name_;
    std::vector<char> buffer_;
    size_t begin_ = 0;  // Unread bytes are [begin_, end_).
    size_t end_ = 0;
    size_t line_feed_ = 0;  // No LF lies in [begin_, line_feed_).
    uint64_t line_number_ = 0;
    size_t skipped_bytes_ = 0;
    bool started_ = false;
    bool exhausted_ = false;
    bool after_carriage_return_ = false;
    bool skipping_ = false;  // Inside a line that was refused.
};

}  // namespace backlog::support
