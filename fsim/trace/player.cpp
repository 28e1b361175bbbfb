#include "fsim/trace/player.h"

#include <charconv>

#include "fsim/model/file_system.h"

namespace fsim {
namespace {

// Records from different clients or queues overtake each other by less than this.
constexpr double disorder_seconds_max = 1;

// A longer silence is a gap in the trace or a garbled time, not an idle night.
constexpr double silence_seconds_max = 24 * 60 * 60;

}  // namespace

double Stage::elapsed(double time, uint64_t line_number) {
    const double step = time - last_time_.value_or(time);
    if (step < -disorder_seconds_max || step > silence_seconds_max) {
        faults.note(Fault::clock_jump, line_number);
        last_time_ = time;
    } else if (step >= 0) {
        elapsed_seconds_ += step;
        last_time_ = time;
    }
    return elapsed_seconds_;
}

void Stage::write(uint32_t inode, uint64_t offset_bytes, uint64_t bytes, uint64_t line_number) {
    if (bytes > request_bytes_max || offset_bytes > file_blocks_max * block_bytes - bytes) {
        faults.note(Fault::absurd_number, line_number);
    } else if (bytes > 0) {
        const uint64_t first = offset_bytes / block_bytes;
        const uint64_t last = (offset_bytes + bytes - 1) / block_bytes;
        target.write(inode, static_cast<uint32_t>(first), static_cast<uint32_t>(last - first + 1));
        ++counts.writes;
    }
}

std::optional<uint64_t> parse_digits(std::string_view text, int base) {
    uint64_t value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, base);
    return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_decimal(std::string_view text) {
    if (text.empty() || text[0] < '0' || text[0] > '9') {
        return std::nullopt;  // from_chars would take a sign, "inf" or "nan".
    }
    double value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, std::chars_format::fixed);
    return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace fsim
