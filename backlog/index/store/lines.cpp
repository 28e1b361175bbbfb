#include "index/store/lines.h"

namespace backlog {

void Lines::apply(const LineEdit& edit) {
    switch (edit.kind) {
    case LineEdit::Kind::create:
        return start_line(edit.line, LineNumber::none, Checkpoint::none);
    case LineEdit::Kind::snapshot:
        return keep_version(edit.line, edit.version);
    case LineEdit::Kind::drop_head:
        return drop_holder(edit.line, Checkpoint::head);
    case LineEdit::Kind::clone:
    case LineEdit::Kind::drop_snapshot:
        if (edit.version == Checkpoint::head) {
            fail(BACKLOG_INVALID, "a snapshot is needed here, not a head");
        }
        if (edit.kind == LineEdit::Kind::clone) {
            return start_line(edit.line, holder_line(edit.origin, edit.version), edit.version);
        }
        return drop_holder(edit.line, edit.version);
    }
    fail(BACKLOG_INVALID, "unknown change to a line");
}

void Lines::clear(LineNumber last_number) {
    last_number_ = last_number;
    lines_.clear();
    named_.clear();
    holders_ = 0;
}

LineNumber Lines::head_of(LineId id) const {
    return holder_line(id, Checkpoint::head);
}

LineNumber Lines::holder_line(LineId id, Checkpoint version) const {
    const auto named = named_.find(id);
    if (named == named_.end()) {
        fail(BACKLOG_NOT_FOUND, "there is no line ", id);
    }
    const Line& line = lines_.at(named->second);
    if (version == Checkpoint::head) {
        if (!line.has_head) {
            fail(BACKLOG_NOT_FOUND, "the head of line ", id, " has been dropped");
        }
    } else if (const auto kept = line.versions.find(version);
               kept == line.versions.end() || !kept->second.is_snapshot) {
        fail(BACKLOG_NOT_FOUND, "line ", id, " has no snapshot of version ", version);
    }
    return named->second;
}

void Lines::start_line(LineId id, LineNumber parent, Checkpoint parent_version) {
    if (named_.contains(id)) {
        fail(BACKLOG_EXISTS, "line ", id, " exists; choose an id that has no head or snapshot");
    }
    last_number_ = successor(last_number_);
    lines_[last_number_] = {
        .id = id, .parent = parent, .parent_version = parent_version, .has_head = true};
    named_[id] = last_number_;
    holders_++;
    if (parent != LineNumber::none) {
        lines_.at(parent).versions.at(parent_version).clones.insert(last_number_);
    }
}

void Lines::keep_version(LineId id, Checkpoint version) {
    Line& line = lines_.at(head_of(id));
    if (version == Checkpoint::none) {
        fail(BACKLOG_INVALID, "there is no version to keep yet; close a checkpoint first");
    }
    Version& kept = line.versions[version];
    if (kept.is_snapshot) {
        fail(BACKLOG_EXISTS, "line ", id, " already has a snapshot of version ", version);
    }
    kept.is_snapshot = true;
    line.snapshots++;
    holders_++;
}

void Lines::drop_holder(LineId id, Checkpoint version) {
    const LineNumber number = holder_line(id, version);
    Line& line = lines_.at(number);
    if (version == Checkpoint::head) {
        line.has_head = false;
    } else {
        line.versions.at(version).is_snapshot = false;
        line.snapshots--;
    }
    if (!line.has_head && line.snapshots == 0) {
        named_.erase(id);
    }
    holders_--;
    drops_++;
    reap(number, version);
}

// Removes the version, then its line, then the zombie that the line came from, and so on up, for as
// long as nothing else needs them.
void Lines::reap(LineNumber number, Checkpoint version) {
    while (number != LineNumber::none) {
        Line& line = lines_.at(number);
        const auto found = line.versions.find(version);
        if (found != line.versions.end() && !found->second.is_snapshot &&
            found->second.clones.empty()) {
            line.versions.erase(found);
        }
        if (line.has_head || !line.versions.empty()) {
            return;
        }
        const LineNumber parent = line.parent;
        version = line.parent_version;
        if (parent != LineNumber::none) {
            lines_.at(parent).versions.at(version).clones.erase(number);
        }
        lines_.erase(number);
        number = parent;
    }
}

Lines::Counts Lines::counts() const {
    Counts counts;
    for (const auto& [number, line] : lines_) {
        counts.heads += line.has_head ? 1 : 0;
        counts.snapshots += line.snapshots;
        counts.zombies += line.versions.size() - line.snapshots;
    }
    return counts;
}

void Lines::encode(Encoder& out) const {
    out.put(last_number_, drops_, lines_.size());
    for (const auto& [number, line] : lines_) {
        out.put(number, line.id, line.parent, line.parent_version, line.has_head);
        out.put(line.versions.size());
        for (const auto& [checkpoint, version] : line.versions) {
            out.put(checkpoint, version.is_snapshot);
        }
    }
}

Lines Lines::decode(Decoder& in, Checkpoint last_checkpoint) {
    Lines lines;
    lines.last_number_ = in.get<LineNumber>();
    in.require(raw(lines.last_number_) <= INT64_MAX, "its count of lines is absurd");
    lines.drops_ = in.get();
    for (size_t count = in.get_count(); count > 0; count--) {
        lines.decode_line(in, last_checkpoint);
    }
    return lines;
}

void Lines::decode_line(Decoder& in, Checkpoint last_checkpoint) {
    const auto number = in.get<LineNumber>();
    const LineNumber previous = lines_.empty() ? LineNumber::none : lines_.rbegin()->first;
    in.require(previous < number && number <= last_number_, "its lines are out of order");
    Line line{.id = in.get<LineId>(),
              .parent = in.get<LineNumber>(),
              .parent_version = in.get<Checkpoint>(),
              .has_head = in.get<bool>()};
    for (size_t count = in.get_count(); count > 0; count--) {
        const auto checkpoint = in.get<Checkpoint>();
        const bool is_snapshot = in.get<bool>();
        in.require(checkpoint != Checkpoint::none && checkpoint <= last_checkpoint &&
                       line.versions.emplace(checkpoint, Version{is_snapshot}).second,
                   "a line has an impossible version");
        line.snapshots += is_snapshot ? 1 : 0;
    }
    if (line.parent != LineNumber::none) {
        const auto parent = lines_.find(line.parent);
        in.require(parent != lines_.end() && parent->second.versions.contains(line.parent_version),
                   "a clone has no origin");
        parent->second.versions.at(line.parent_version).clones.insert(number);
    }
    if (const uint64_t holders = line.snapshots + (line.has_head ? 1 : 0); holders > 0) {
        in.require(named_.emplace(line.id, number).second, "two lines have one id");
        holders_ += holders;
    }
    lines_.emplace(number, std::move(line));
}

}  // namespace backlog
