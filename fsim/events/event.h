// One line of an event log. An Event is well formed: whether it can happen is not known yet.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace fsim {

enum class EventKind : uint8_t {
    add,
    remove,
    checkpoint,
    snapshot,
    clone,
    drop_snapshot,
    drop_line,
    move,
    compact
};

struct Event {
    EventKind kind;
    std::array<uint64_t, 5> values;  // In the order in which the log gives them.
    uint64_t line_number;
};

class EventParser {
public:
    // Nothing for a blank line or a comment. Throws backlog::Error; the caller adds the place.
    std::optional<Event> parse(std::string_view text, uint64_t line_number);

private:
    std::vector<std::string_view> words_;
};

}  // namespace fsim
