#include "fsim/events/removals.h"

#include <backlog/backlog.hpp>

#include <algorithm>
#include <array>
#include <tuple>

namespace fsim {
namespace {

struct Removal {
    std::array<uint64_t, 4> reference;  // Start, length, inode and offset.
    uint64_t line;
    uint64_t line_number;
    bool held = false;
};

// The references that are removed more often than they are added, in address order.
std::vector<Removal> net_removals(std::vector<Event>& updates) {
    std::ranges::sort(updates, {}, [](const Event& event) {
        const auto& [line, start, length, inode, offset] = event.values;
        return std::tie(start, length, inode, offset, line, event.line_number);
    });
    std::vector<Removal> removals;
    for (auto event = updates.begin(); event != updates.end();) {
        const auto values = event->values;
        int64_t balance = 0;
        uint64_t line_number = 0;
        for (; event != updates.end() && event->values == values; ++event) {
            const bool is_removal = event->kind == EventKind::remove;
            if (is_removal && balance == 0) {
                line_number = event->line_number;
            }
            balance += is_removal ? -1 : 1;
        }
        if (balance < 0) {
            const auto& [line, start, length, inode, offset] = values;
            removals.push_back({{start, length, inode, offset}, line, line_number});
        }
    }
    return removals;
}

}  // namespace

std::optional<uint64_t> find_false_removal(backlog_index* index, std::vector<Event>& updates) {
    std::vector<Removal> removals = net_removals(updates);
    if (removals.empty()) {
        return std::nullopt;
    }
    std::vector<backlog_range> ranges;
    for (const Removal& removal : removals) {
        if (ranges.empty() || ranges.back().start != removal.reference[0]) {
            ranges.push_back({removal.reference[0], 1});
        }
    }
    backlog::query(index, ranges, 0, [&](const backlog_answer& answer) {
        if (answer.used != answer.length || answer.flags != 0) {
            return;  // An event cannot name such a reference.
        }
        const std::array reference{answer.start, answer.length, answer.inode, answer.offset};
        auto removal = std::ranges::lower_bound(removals, reference, {}, &Removal::reference);
        for (; removal != removals.end() && removal->reference == reference; ++removal) {
            uint32_t head = 0;
            backlog::check(backlog_find_holder(index, {{removal->line}, {BACKLOG_HEAD}}, &head));
            removal->held = backlog_set_contains(answer.holders, head) != 0;
        }
    });
    std::erase_if(removals, [](const Removal& removal) { return removal.held; });
    if (removals.empty()) {
        return std::nullopt;
    }
    return std::ranges::min(removals, {}, &Removal::line_number).line_number;
}

}  // namespace fsim
