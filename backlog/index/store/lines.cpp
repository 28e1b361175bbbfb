#include "index/store/lines.h"

#include <vector>

namespace backlog {

void Lines::apply(const LineEdit& edit) {
    switch (edit.kind) {
    case LineEdit::Kind::create:
        return start_line(edit.line, LineNumber::none, Checkpoint::none);
    case LineEdit::Kind::snapshot:
        return keep_version(edit.line, edit.version);
    case LineEdit::Kind::drop_head:
        bl_lines_drop(&core_, raw(holder_line(edit.line, Checkpoint::head)), BL_HEAD);
        return heads_.clear();
    case LineEdit::Kind::clone:
    case LineEdit::Kind::drop_snapshot:
        if (edit.version == Checkpoint::head) {
            fail(BACKLOG_INVALID, "a snapshot is needed here, not a head");
        }
        if (edit.kind == LineEdit::Kind::clone) {
            return start_line(edit.line, holder_line(edit.origin, edit.version), edit.version);
        }
        return bl_lines_drop(&core_, raw(holder_line(edit.line, edit.version)), raw(edit.version));
    }
    fail(BACKLOG_INVALID, "unknown change to a line");
}

void Lines::clear(LineNumber last_number) {
    const uint64_t drops = core_.drops;
    bl_lines_release(&core_);
    heads_.clear();
    core_.last_number = raw(last_number);
    core_.drops = drops;
}

LineNumber Lines::find_head(LineId id) const {
    const LineNumber number = holder_line(id, Checkpoint::head);
    heads_.reserve(head_slots);
    // An unused slot has an id that belongs in another.
    while (heads_.size() < head_slots) {
        heads_.push_back({LineId{heads_.size() + 1}, LineNumber::none});
    }
    heads_[raw(id) % head_slots] = {id, number};
    return number;
}

LineNumber Lines::holder_line(LineId id, Checkpoint version) const {
    const bl_line* line = bl_line_named(&core_, raw(id));
    if (!bl_line_holds(line)) {
        fail(BACKLOG_NOT_FOUND, "there is no line ", id);
    }
    if (version == Checkpoint::head) {
        if (!line->has_head) {
            fail(BACKLOG_NOT_FOUND, "the head of line ", id, " has been dropped");
        }
    } else if (const bl_version* kept = bl_line_version(&core_, line->number, raw(version));
               kept == nullptr || !kept->is_snapshot) {
        fail(BACKLOG_NOT_FOUND, "line ", id, " has no snapshot of version ", version);
    }
    return LineNumber{line->number};
}

void Lines::start_line(LineId id, LineNumber parent, Checkpoint parent_version) {
    if (bl_line_holds(bl_line_named(&core_, raw(id)))) {
        fail(BACKLOG_EXISTS, "line ", id, " exists; choose an id that has no head or snapshot");
    }
    allocated(bl_lines_start(&core_, raw(id), raw(parent), raw(parent_version)));
}

void Lines::keep_version(LineId id, Checkpoint version) {
    const uint64_t number = raw(holder_line(id, Checkpoint::head));
    if (version == Checkpoint::none) {
        fail(BACKLOG_INVALID, "there is no version to keep yet; close a checkpoint first");
    }
    const bl_version* kept = bl_line_version(&core_, number, raw(version));
    if (kept != nullptr && kept->is_snapshot) {
        fail(BACKLOG_EXISTS, "line ", id, " already has a snapshot of version ", version);
    }
    allocated(bl_lines_keep(&core_, number, raw(version)));
}

Lines::Counts Lines::counts() const {
    Counts counts;
    for (const bl_line& line : std::span(core_.lines.items, core_.lines.count)) {
        counts.heads += line.has_head ? 1 : 0;
        counts.snapshots += line.snapshots;
        counts.zombies += line.versions - line.snapshots;
    }
    return counts;
}

void Lines::encode(Encoder& out) const {
    std::vector<uint8_t> bytes(bl_lines_bytes_max(&core_));
    bytes.resize(bl_lines_encode(&core_, bytes.data()) - bytes.data());
    out.put_raw(as_bytes(bytes));
}

Lines Lines::decode(Decoder& in, Checkpoint last_checkpoint) {
    Lines lines;
    const auto bytes = as_octets(in.unread());
    const uint8_t* at = bytes.data();
    const int error = bl_lines_decode(&lines.core_, &at, at + bytes.size(), raw(last_checkpoint));
    in.require(error != BL_ERROR_MALFORMED, "its table of lines is impossible");
    allocated(error);
    in.get_raw(at - bytes.data());
    return lines;
}

}  // namespace backlog
