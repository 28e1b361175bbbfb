#include "fsim/events/checker.h"

#include <fmt/core.h>
#include <backlog/backlog.hpp>

namespace fsim {

using backlog::Error;

EventChecker::EventChecker(backlog_index* index) {
    if (index == nullptr) {
        holders_.emplace(0, BACKLOG_HEAD);
        return;
    }
    for (const backlog_holder& holder : backlog::holders(index)) {
        holders_.emplace(holder.line.id, holder.version.number);
    }
    last_checkpoint_ = backlog_last_checkpoint(index).number;
}

void EventChecker::check(const Event& event) {
    const auto& values = event.values;
    switch (event.kind) {
    case EventKind::add:
    case EventKind::remove:
        require_head(values[0]);
        break;
    case EventKind::checkpoint:
        ++last_checkpoint_;
        break;
    case EventKind::snapshot:
        snapshot(values[0]);
        break;
    case EventKind::clone:
        clone(values[0], values[1], values[2]);
        break;
    case EventKind::drop_snapshot:
        require_snapshot(values[0], values[1]);
        holders_.erase({values[0], values[1]});
        break;
    case EventKind::drop_line:
        require_head(values[0]);
        holders_.erase({values[0], BACKLOG_HEAD});
        break;
    case EventKind::move:
    case EventKind::compact:
        break;
    }
}

void EventChecker::require_head(uint64_t line) const {
    if (!holders_.contains({line, BACKLOG_HEAD})) {
        throw Error(BACKLOG_NOT_FOUND,
                    fmt::format("there is no head of line {}: it was dropped, or no 'clone' has "
                                "started it",
                                line));
    }
}

void EventChecker::require_snapshot(uint64_t line, uint64_t version) const {
    if (version == BACKLOG_HEAD || !holders_.contains({line, version})) {
        throw Error(BACKLOG_NOT_FOUND,
                    fmt::format("line {} keeps no snapshot with version {}: a version is the "
                                "number of the last 'cp' before its 'snapshot'",
                                line, version));
    }
}

void EventChecker::snapshot(uint64_t line) {
    require_head(line);
    if (last_checkpoint_ == 0) {
        throw Error(BACKLOG_INVALID, "there is no version to keep yet: put a 'cp' first");
    }
    if (!holders_.emplace(line, last_checkpoint_).second) {
        throw Error(BACKLOG_EXISTS,
                    fmt::format("line {} already keeps version {}: put a 'cp' between snapshots",
                                line, last_checkpoint_));
    }
}

void EventChecker::clone(uint64_t clone, uint64_t line, uint64_t version) {
    require_snapshot(line, version);
    const auto first = holders_.lower_bound({clone, 0});
    if (first != holders_.end() && first->first == clone) {
        throw Error(
            BACKLOG_EXISTS,
            fmt::format("line {} still has a head or snapshots: give the clone a free id", clone));
    }
    holders_.emplace(clone, BACKLOG_HEAD);
}

}  // namespace fsim
