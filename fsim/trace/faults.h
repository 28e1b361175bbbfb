// What is wrong with a trace: counted by kind, or fatal when reading strictly.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace fsim {

enum class Fault : uint8_t {
    malformed_line,
    cut_line,
    short_packet,
    nul_bytes,
    lost_reply,
    lost_call,
    retransmission,
    clock_jump,
    swapped_size,
    absurd_number,
    cut_stream
};

struct FaultKind {
    std::string_view field;  // In reports.
    std::string_view description;
    std::string_view treatment;
};

// By Fault.
inline constexpr std::array<FaultKind, 11> fault_kinds{{
    {"malformed_lines", "a line that is not a record", "skipped"},
    {"cut_lines", "a line that is cut short", "skipped"},
    {"short_packets", "a packet that was captured only in part", "skipped"},
    {"nul_runs", "a run of NUL bytes", "read from its end"},
    {"lost_replies", "a call with no reply", "taken to have succeeded"},
    {"lost_calls", "a reply with no call", "skipped"},
    {"retransmissions", "a call or reply that was sent again", "applied once"},
    {"clock_jumps", "a jump of the clock", "taken as no time"},
    {"swapped_sizes", "a size with its 32-bit halves swapped", "swapped back"},
    {"absurd_numbers", "an offset, count or size that cannot be right", "ignored"},
    {"cut_streams", "compressed data that ends early", "read up to there"},
}};

struct FaultCount {
    uint64_t count = 0;
    uint64_t first_line_number = UINT64_MAX;
};

using FaultCounts = std::array<FaultCount, fault_kinds.size()>;

class Faults {
public:
    // `name` is the trace's, for messages.
    Faults(std::string name, bool strict) : name_(std::move(name)), strict_(strict) {}

    // Faults may be noted out of order: a lost reply shows only long after its call.
    void note(Fault fault, uint64_t line_number);

    void forget(Fault fault) { counts_[static_cast<size_t>(fault)] = {}; }

    // Promises that no more faults will be noted before this line. If strict, throws the first.
    void settle_before(uint64_t line_number) const;

    // UINT64_MAX if there is no fault.
    [[nodiscard]] uint64_t first_line_number() const { return first().first_line_number; }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const FaultCounts& counts() const { return counts_; }

private:
    [[nodiscard]] const FaultCount& first() const;

    std::string name_;
    bool strict_;
    FaultCounts counts_{};
};

}  // namespace fsim
