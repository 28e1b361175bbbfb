// Parses the items that a patched kernel keeps in the device tree. docs/format/kernel.md gives the
// bytes. Whatever they hold, parsing ends in a value that has passed every checksum, or in an
// error.
#pragma once

#include "base/codec.h"
#include "btrfs/catalog/kernel_position.h"

#include <vector>

namespace backlog::btrfs::kernel {

// The log cannot bring the index up to date. A walk of the trees can.
class BrokenLog : public Error {
public:
    explicit BrokenLog(const std::string& message) : Error(BACKLOG_DAMAGED, message) {}
};

inline constexpr uint64_t run_number_max = uint64_t{1} << 46;

struct State {
    uint64_t generation = 0;  // The last commit that was recorded.
    uint64_t first_run = 0;   // The runs from here to `end` are all there.
    Position end;
    uint32_t stale = 0;  // Why there is a gap before `first_run`, until a reader is past it.
};

struct Event {
    enum class Type : uint64_t { create = 1, snapshot = 2, remove = 3 };

    Type type{};
    uint64_t subvolume = 0;
    uint64_t source = 0;
};

struct Run {
    // The line of a reference is its subvolume's id.
    struct Checkpoint {
        std::vector<backlog_reference> adds;
        std::vector<backlog_reference> removes;
    };

    Position start;
    Position end;
    std::vector<Checkpoint> checkpoints;
    std::vector<Event> events;  // One after each checkpoint but the last.
};

// Both throw BrokenLog, or BACKLOG_UNSUPPORTED for a sound item of a newer format.
[[nodiscard]] State parse_state(Bytes item);
[[nodiscard]] Run parse_run(uint64_t number, Bytes pieces);

[[noreturn]] void fail_run(uint64_t number, const std::string& fault);

// Completes "the kernel lost changes because ...".
[[nodiscard]] const char* stale_reason(const State& state);

}  // namespace backlog::btrfs::kernel
