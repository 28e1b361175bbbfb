// The core's table of lines and versions, by the host's ids, refusing what does not fit it.
#pragma once

#include <utility>
#include <vector>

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
    struct Counts {
        uint64_t heads = 0;
        uint64_t snapshots = 0;
        uint64_t zombies = 0;
    };

    Lines() = default;
    Lines(const Lines& other) { allocated(bl_lines_copy(&core_, &other.core_)); }
    Lines(Lines&& other) noexcept
        : core_(std::exchange(other.core_, {})), heads_(std::move(other.heads_)) {}
    Lines& operator=(Lines other) noexcept {
        std::swap(core_, other.core_);
        heads_.clear();
        return *this;
    }
    ~Lines() { bl_lines_release(&core_); }

    // Throws NOT_FOUND or EXISTS, with nothing changed, if the edit does not fit the tree.
    void apply(const LineEdit& edit);

    // Forgets every line. New ones are numbered after `last_number`.
    void clear(LineNumber last_number);
    [[nodiscard]] LineNumber last_number() const { return LineNumber{core_.last_number}; }

    // Throws NOT_FOUND unless the line has a head.
    [[nodiscard]] LineNumber head_of(LineId id) const {
        const size_t slot = raw(id) % head_slots;
        return !heads_.empty() && heads_[slot].id == id ? heads_[slot].number : find_head(id);
    }
    // Throws NOT_FOUND unless the version is a snapshot, or is Checkpoint::head and there is one.
    [[nodiscard]] LineNumber holder_line(LineId id, Checkpoint version) const;

    [[nodiscard]] const bl_lines& core() const { return core_; }
    // Null once the line has left the tree.
    [[nodiscard]] const bl_line* find(LineNumber number) const {
        return bl_line_numbered(&core_, raw(number));
    }
    [[nodiscard]] Counts counts() const;
    [[nodiscard]] uint64_t holder_count() const { return core_.holders; }
    // How many holders were ever dropped. Only a drop makes compacted records purgeable.
    [[nodiscard]] uint64_t drops() const { return core_.drops; }

    void encode(Encoder& out) const;
    static Lines decode(Decoder& in, Checkpoint last_checkpoint);

private:
    struct Head {
        LineId id;
        LineNumber number;
    };

    static constexpr size_t head_slots = 1024;

    LineNumber find_head(LineId id) const;
    void start_line(LineId id, LineNumber parent, Checkpoint parent_version);
    void keep_version(LineId id, Checkpoint version);

    bl_lines core_{};
    // Every update asks for its line. A direct-mapped cache, emptied when a head is dropped.
    mutable std::vector<Head> heads_;
};

}  // namespace backlog
