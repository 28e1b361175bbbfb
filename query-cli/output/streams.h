// Standard output for results, and standard error for everything else.
//
// Results are buffered, and written only between rows. After an error the rest is discarded, so
// that a refusal prints no heading and no half row.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

#include "commands/common/output.h"

namespace backlog::cli {

using namespace commands;

class Buffer {
public:
    // Appends bytes as they are: the caller has escaped them.
    void append(std::string_view text) {
        if (!text.empty()) {
            std::memcpy(room(text.size()), text.data(), text.size());
            used_ += text.size();
        }
    }

    void append(char byte, size_t count = 1) {
        std::memset(room(count), byte, count);
        used_ += count;
    }

    void append_number(uint64_t number) {
        constexpr size_t digits_max = 20;
        char* first = room(digits_max);
        used_ += std::to_chars(first, first + digits_max, number).ptr - first;
    }

    // Writes if enough has gathered.
    void end_row() {
        if (used_ >= write_bytes) {
            flush();
        }
    }

    void flush();

    [[nodiscard]] bool untouched() const { return used_ == 0 && !written_; }

private:
    static constexpr size_t write_bytes = 60 << 10;  // With a last row, this fits a pipe.

    char* room(size_t bytes) {
        if (used_ + bytes > buffer_.size()) {
            buffer_.resize(2 * (used_ + bytes));
        }
        return buffer_.data() + used_;
    }

    std::vector<char> buffer_ = std::vector<char>(4096);
    size_t used_ = 0;
    bool written_ = false;
};

Buffer& standard_output();

// The two streams, for commands. It escapes control codes.
TextOutput& streams();

// Unless it is null, `taker` gets the progress instead, and may throw to stop the work.
void divert_progress(std::function<void(uint64_t done, uint64_t total)> taker);

// Unless it is null, `taker` sees each notice first, and returns true to keep it from printing.
void divert_notices(std::function<bool(std::string_view)> taker);

void print_error(const char* message) noexcept;

}  // namespace backlog::cli
