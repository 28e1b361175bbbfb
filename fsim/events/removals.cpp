#include "fsim/events/removals.h"

#include <backlog/backlog.hpp>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace fsim {
namespace {

struct Removal {
    std::array<uint64_t, 4> reference;  // Start, length, inode and offset.
    uint64_t line;
    uint64_t line_number;
    bool held = false;
};

}  // namespace

std::vector<Event> take_last_removals(std::vector<Event>& updates) {
    std::ranges::sort(updates, {}, [](const Event& event) {
        const auto& [line, start, length, inode, offset] = event.values;
        const bool is_removal = event.kind == EventKind::remove;
        return std::tuple(start, length, inode, offset, line, is_removal, event.line_number);
    });
    std::vector<Event> last;
    size_t kept = 0;
    int64_t balance = 0;
    for (size_t at = 0; at < updates.size(); ++at) {
        balance += updates[at].kind == EventKind::remove ? -1 : 1;
        const bool ends = at + 1 == updates.size() || updates[at + 1].values != updates[at].values;
        if (ends && std::exchange(balance, 0) < 0) {
            last.push_back(updates[at]);
        } else {
            updates[kept++] = updates[at];
        }
    }
    updates.resize(kept);
    return last;
}

std::optional<uint64_t> find_false_removal(backlog_index* index, const std::vector<Event>& last) {
    if (last.empty()) {
        return std::nullopt;  // Even an empty query puts all holders in order first.
    }
    std::vector<Removal> removals;
    for (const Event& event : last) {
        const auto& [line, start, length, inode, offset] = event.values;
        removals.push_back({{start, length, inode, offset}, line, event.line_number});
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
            removal->held = backlog_holder_set_contains(answer.holders, head) != 0;
        }
    });
    std::erase_if(removals, [](const Removal& removal) { return removal.held; });
    if (removals.empty()) {
        return std::nullopt;
    }
    return std::ranges::min(removals, {}, &Removal::line_number).line_number;
}

}  // namespace fsim
