// The core's write store, with its memory, and with the host's references as its input.
#pragma once

#include <backlog/backlog.h>

#include "index/store/database.h"

namespace backlog {

enum class Update { add, remove };

// References that are all possible, and whose lines all have heads.
class CheckedReferences {
public:
    // Throws if they are not.
    CheckedReferences(std::span<const backlog_reference> references, const Lines& lines);

    [[nodiscard]] bool empty() const { return waiting_.empty(); }

    // Moves the next few into a store that is not full.
    void give_some(bl_write_store& store, Update kind, Checkpoint checkpoint);

private:
    std::span<const backlog_reference> waiting_;
    const Lines& lines_;
    // The bits in which each field differs among the references.
    backlog_reference differing_;
};

// When it is full it spills into a run of the database, which awaits the next commit.
class WriteStore {
public:
    WriteStore(Database& database, uint64_t budget_bytes)
        : database_(database), budget_bytes_(budget_bytes) {}

    // To the open checkpoint. Refuses all of the references, or none.
    void update(Update kind, std::span<const backlog_reference> references);
    // Takes each half that the record has, with its own checkpoint.
    void add(const bl_record& record);
    void shift(std::span<const backlog_move> sorted_moves);
    void clear() { bl_write_store_clear(&core_); }

    // Empties it into a run, which cannot be read before the commit.
    void flush();
    // Empties it into a run that can be read at once.
    void spill();

    // Scans all of it.
    void add_to(Merge& merge, Addresses range) const;

    [[nodiscard]] uint32_t size() const { return core_.count; }
    [[nodiscard]] uint64_t records_flushed() const { return records_flushed_; }
    [[nodiscard]] uint64_t records_pruned() const { return records_pruned_; }

private:
    void make_room();

    Database& database_;
    uint64_t budget_bytes_;
    // Allocated at the first update, and touched only as far as it fills.
    std::unique_ptr<uint64_t[]> memory_;
    std::unique_ptr<uint8_t[]> flush_scratch_;
    bl_write_store core_{};
    uint64_t records_flushed_ = 0;
    uint64_t records_pruned_ = 0;
};

}  // namespace backlog
