// The tree of lines and versions.
//
// A version stays in the tree while it is a snapshot or has clones; with clones alone it is a
// zombie. A line stays while it has a head or a version. So every leaf of the tree is a holder, and
// the records of a line that is not in the tree matter to nobody.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "base/codec.h"
#include "index/store/types.h"

namespace backlog {

// One change to the tree. Commit records store these, so their values are part of the format.
struct LineEdit {
    enum class Kind : uint64_t {
        create = 1,
        snapshot = 2,
        clone = 3,
        drop_snapshot = 4,
        drop_head = 5,
    };

    Kind kind;
    LineId line;
    Checkpoint version = Checkpoint::none;
    LineId origin{};
};

class Lines {
public:
    struct Version {
        bool is_snapshot = false;
        std::set<LineNumber> clones;
    };

    struct Line {
        LineId id{};
        LineNumber parent = LineNumber::none;
        Checkpoint parent_version = Checkpoint::none;
        bool has_head = false;
        uint64_t snapshots = 0;
        std::map<Checkpoint, Version> versions;
    };

    struct Counts {
        uint64_t heads = 0;
        uint64_t snapshots = 0;
        uint64_t zombies = 0;
    };

    // Throws NOT_FOUND or EXISTS, with nothing changed, if the edit does not fit the tree.
    void apply(const LineEdit& edit);

    // Forgets every line. New ones are numbered after `last_number`.
    void clear(LineNumber last_number);
    [[nodiscard]] LineNumber last_number() const { return last_number_; }

    // Throws NOT_FOUND unless the line has a head.
    [[nodiscard]] LineNumber head_of(LineId id) const;
    // Throws NOT_FOUND unless the version is a snapshot, or is Checkpoint::head and there is one.
    [[nodiscard]] LineNumber holder_line(LineId id, Checkpoint version) const;

    // A line's number is higher than its parent's.
    [[nodiscard]] const std::map<LineNumber, Line>& all() const { return lines_; }
    [[nodiscard]] Counts counts() const;
    [[nodiscard]] uint64_t holder_count() const { return holders_; }
    // How many holders were ever dropped. Only a drop makes compacted records purgeable.
    [[nodiscard]] uint64_t drops() const { return drops_; }

    void encode(Encoder& out) const;
    static Lines decode(Decoder& in, Checkpoint last_checkpoint);

private:
    void start_line(LineId id, LineNumber parent, Checkpoint parent_version);
    void keep_version(LineId id, Checkpoint version);
    void drop_holder(LineId id, Checkpoint version);
    void reap(LineNumber number, Checkpoint version);
    void decode_line(Decoder& in, Checkpoint last_checkpoint);

    std::map<LineNumber, Line> lines_;
    // Only lines that still have a head or a snapshot.
    std::unordered_map<LineId, LineNumber> named_;
    LineNumber last_number_ = LineNumber::none;
    uint64_t holders_ = 0;
    uint64_t drops_ = 0;
};

}  // namespace backlog
