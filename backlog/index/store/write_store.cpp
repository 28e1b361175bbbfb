#include "index/store/write_store.h"

#include <algorithm>
#include <bit>

#include "index/store/moves.h"

namespace backlog {
namespace {

constexpr uint32_t known_flags =
    BACKLOG_COMPRESSED | BACKLOG_PREALLOCATED | BACKLOG_METADATA | 0xffff0000U;
// References are read once for each column, so a batch must stay in the nearest cache.
constexpr size_t batch_references = 256;

uint32_t write_store_capacity(uint64_t budget_bytes) {
    constexpr uint32_t sample = 1024;
    const uint64_t scratch_each =
        (bl_flush_scratch_bytes(sample) - bl_flush_scratch_bytes(0)) / sample + 1;
    return static_cast<uint32_t>(std::clamp<uint64_t>(
        budget_bytes / (bl_write_store_bytes(1) + scratch_each), 1, INT32_MAX));
}

backlog_reference differing_bits(std::span<const backlog_reference> references) {
    using Quarter = uint64_t __attribute__((vector_size(16), aligned(8), may_alias));
    const Quarter* quarters = reinterpret_cast<const Quarter*>(references.data());
    Quarter differing[4]{};
    for (size_t index = 1; index < references.size(); index++) {
#pragma GCC unroll 4
        for (size_t part = 0; part < 4; part++) {
            differing[part] |= quarters[4 * index + part] ^ quarters[part];
        }
    }
    return std::bit_cast<backlog_reference>(differing);
}

// A whole extent with no flags, far from any limit: the usual reference, and surely a good one.
bool is_plain(const backlog_reference& reference) {
    return (reference.skip | reference.used | reference.flags | reference.reserved |
            (reference.start | (reference.length - 1) | reference.offset) >> 62) == 0;
}

// Whether references that differ from a plain one only in these bits are plain too.
bool stay_plain(backlog_reference differing) {
    return differing.length++ == 0 && is_plain(differing);
}

// Returns what is wrong with a reference, or null.
const char* flaw_in(const backlog_reference& reference) {
    const uint64_t window = reference.used != 0 ? reference.used : reference.length;
    if (reference.start + reference.length <= reference.start) {
        return reference.length == 0 ? "its extent is empty"
                                     : "its extent runs past the last address";
    }
    if (((reference.flags & ~known_flags) | reference.reserved) != 0) {
        return "it has unknown flags";
    }
    if (reference.offset + window - 1 < reference.offset) {
        return "its window runs past the last file offset";
    }
    if (reference.skip != 0 && reference.used == 0) {
        return "its window is empty";
    }
    if ((window > reference.length || reference.skip > reference.length - window) &&
        (reference.flags & BACKLOG_COMPRESSED) == 0) {
        return "its window runs past its extent";
    }
    return nullptr;
}

template <typename Value>
void give_column(bl_write_store& store, int column, bool varies,
                 std::span<const backlog_reference> batch, Value value_of) {
    if (!varies) {
        bl_write_store_repeat(&store, column, value_of(batch.front()),
                              static_cast<uint32_t>(batch.size()));
        return;
    }
    uint64_t* tail = bl_write_store_tail(&store, column);
#pragma GCC unroll 4
    for (const backlog_reference& reference : batch) {
        *tail++ = value_of(reference);
    }
}

}  // namespace

CheckedReferences::CheckedReferences(std::span<const backlog_reference> references,
                                     const Lines& lines)
    : waiting_(references), lines_(lines), differing_(differing_bits(references)) {
    const bool alike = !references.empty() && is_plain(references[0]) && stay_plain(differing_) &&
                       differing_.line.id == 0;
    for (size_t index = 0; index < (alike ? 1 : references.size()); index++) {
        const backlog_reference& reference = references[index];
        if (const char* flaw = is_plain(reference) ? nullptr : flaw_in(reference)) {
            fail(BACKLOG_INVALID, "the reference from inode ", reference.inode, " to ",
                 reference.start, "+", reference.length, " is impossible: ", flaw);
        }
        if (index == 0 || reference.line.id != references[index - 1].line.id) {
            (void)lines.head_of(LineId{reference.line.id});
        }
    }
}

void CheckedReferences::give_some(bl_write_store& store, Update kind, Checkpoint checkpoint) {
    using Reference = const backlog_reference&;
    const auto batch = waiting_.first(
        std::min({waiting_.size(), batch_references, size_t{store.capacity - store.count}}));
    const auto give = [&](int column, uint64_t differing, auto value_of) {
        give_column(store, column, differing != 0, batch, value_of);
    };
    give(BL_START, differing_.start, [](Reference one) { return one.start; });
    give(BL_LENGTH, differing_.length, [](Reference one) { return one.length; });
    give(BL_INODE, differing_.inode, [](Reference one) { return one.inode; });
    give(BL_OFFSET, differing_.offset, [](Reference one) { return one.offset; });
    give(BL_SKIP, differing_.skip, [](Reference one) { return one.skip; });
    give(BL_USED, differing_.used | (batch[0].used != 0 ? differing_.length | differing_.skip : 0),
         [](Reference one) { return bl_stored_window(one.length, one.skip, one.used); });
    give(BL_FLAGS, differing_.flags, [](Reference one) { return one.flags; });
    LineId id{batch[0].line.id};
    LineNumber number = lines_.head_of(id);
    give(BL_LINE, differing_.line.id, [&](Reference one) {
        if (LineId{one.line.id} != id) {
            id = LineId{one.line.id};
            number = lines_.head_of(id);
        }
        return raw(number);
    });
    give(BL_CHECKPOINT, 0, [&](Reference) { return raw(checkpoint); });
    bl_write_store_advance(&store, static_cast<uint32_t>(batch.size()), kind == Update::remove);
    waiting_ = waiting_.subspan(batch.size());
}

void WriteStore::update(Update kind, std::span<const backlog_reference> references) {
    const Manifest& state = database_.state();
    for (CheckedReferences checked(references, state.lines); !checked.empty();) {
        make_room();
        checked.give_some(core_, kind, successor(state.last_checkpoint));
    }
}

void WriteStore::add(const bl_record& record) {
    for (const bl_column other : {BL_TO, BL_FROM}) {
        bl_record half = record;
        half.column[other] = 0;
        if ((half.from | half.to) != 0) {
            make_room();
            bl_write_store_append(&core_, &half);
        }
    }
}

void WriteStore::shift(std::span<const backlog_move> sorted_moves) {
    for (uint32_t index = 0; index < core_.count; index++) {
        uint64_t& start = bl_write_store_column(&core_, BL_START)[index];
        if (const backlog_move* move = move_of(sorted_moves, start)) {
            start = shifted_start(*move, start, bl_write_store_value(&core_, BL_LENGTH, index));
        }
    }
}

void WriteStore::make_room() {
    if (!bl_write_store_full(&core_)) {
        return;
    }
    if (memory_) {
        spill();
        return;
    }
    const uint32_t capacity = write_store_capacity(budget_bytes_);
    flush_scratch_ = std::make_unique_for_overwrite<uint8_t[]>(bl_flush_scratch_bytes(capacity));
    memory_ = std::make_unique_for_overwrite<uint64_t[]>(bl_write_store_bytes(capacity) / 8 + 1);
    core_ = {.memory = memory_.get(), .capacity = capacity};
}

void WriteStore::flush() {
    if (const uint64_t count = core_.count; count > 0) {
        const uint64_t flushed = database_.append_run(core_, flush_scratch_.get());
        records_flushed_ += flushed;
        records_pruned_ += count - flushed;
    }
}

void WriteStore::spill() {
    flush();
    database_.flush_log();
}

void WriteStore::add_to(Merge& merge, Addresses range) const {
    for (uint32_t index = 0; index < core_.count; index++) {
        const uint64_t start = bl_write_store_column(&core_, BL_START)[index];
        if (range.overlaps({start, start + bl_write_store_value(&core_, BL_LENGTH, index) - 1})) {
            bl_record record;
            bl_write_store_read(&core_, index, &record);
            merge.add_record(record);
        }
    }
}

}  // namespace backlog
