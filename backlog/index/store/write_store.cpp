#include "index/store/write_store.h"

#include <algorithm>
#include <array>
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

BL_HOT backlog_reference differing_bits(std::span<const backlog_reference> references) {
    // clang keeps a lowered alignment only in a typedef.
    typedef uint64_t Half __attribute__((vector_size(32), aligned(8), may_alias));
    const Half* halves = reinterpret_cast<const Half*>(references.data());
    Half low{};
    Half high{};
#pragma GCC unroll 2
    for (size_t index = 1; index < references.size(); index++) {
        low |= halves[2 * index] ^ halves[0];
        high |= halves[2 * index + 1] ^ halves[1];
    }
    return std::bit_cast<backlog_reference>(std::array<uint64_t, 8>{
        low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]});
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

// Whether they are all far from any limit and surely good. It has no branch, since references of
// every shape come mixed.
bool all_ordinary(std::span<const backlog_reference> references) {
    uint64_t large = 0;
    uint64_t flags = 0;
    uint64_t negative = 0;
    for (const backlog_reference& one : references) {
        large |= one.start | (one.length - 1) | one.offset | one.skip | one.used;
        flags |= (one.flags & ~known_flags) | one.reserved;
        negative |= (one.used - 1) & -one.skip;
        negative |=
            (one.length - one.skip - one.used) & (uint64_t{one.flags & BACKLOG_COMPRESSED} - 1);
    }
    return (large >> 62 | flags | negative >> 63) == 0;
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
void fill_column(bl_write_store& store, int column, bool varies,
                 std::span<const backlog_reference> batch, Value value_of) {
    const size_t step = bl_write_store_step(&store, column);
    uint64_t* next = bl_write_store_column(&store, column) + store.count * step;
    if (!varies) {
        const uint64_t value = value_of(batch.front());
        for (size_t index = 0; index < batch.size(); index++) {
            next[index * step] = value;
        }
        return;
    }
#pragma GCC unroll 4
    for (const backlog_reference& reference : batch) {
        *next = value_of(reference);
        next += step;
    }
}

}  // namespace

CheckedReferences::CheckedReferences(std::span<const backlog_reference> references,
                                     const Lines& lines)
    : waiting_(references), lines_(lines), differing_(differing_bits(references)) {
    if (references.empty()) {
        return;
    }
    if (!(is_plain(references[0]) && stay_plain(differing_)) && !all_ordinary(references)) {
        for (const backlog_reference& reference : references) {
            if (const char* flaw = flaw_in(reference)) {
                fail(BACKLOG_INVALID, "the reference from inode ", reference.inode, " to ",
                     reference.start, "+", reference.length, " is impossible: ", flaw);
            }
        }
    }
    for (const auto& reference : differing_.line.id == 0 ? references.first(1) : references) {
        (void)lines.head_of(LineId{reference.line.id});
    }
}

void CheckedReferences::give_some(bl_write_store& store, Update kind, Checkpoint checkpoint) {
    using Reference = const backlog_reference&;
    const auto batch = waiting_.first(
        std::min({waiting_.size(), batch_references, size_t{store.capacity - store.count}}));
    const auto for_each_column = [&](auto give) {
        give(BL_LENGTH, differing_.length, [](Reference one) { return one.length; });
        give(BL_INODE, differing_.inode, [](Reference one) { return one.inode; });
        give(BL_OFFSET, differing_.offset, [](Reference one) { return one.offset; });
        give(BL_SKIP, differing_.skip, [](Reference one) { return one.skip; });
        give(BL_USED,
             differing_.used | (batch[0].used != 0 ? differing_.length | differing_.skip : 0),
             [](Reference one) { return bl_stored_window(one.length, one.skip, one.used); });
        give(BL_FLAGS, differing_.flags, [](Reference one) { return one.flags; });
        give(BL_LINE, differing_.line.id,
             [&](Reference one) { return raw(lines_.head_of(LineId{one.line.id})); });
        give(BL_CHECKPOINT, 0, [&](Reference) { return raw(checkpoint); });
    };
    for_each_column([&](int column, uint64_t differing, auto value_of) {
        differing != 0 ? bl_write_store_vary(&store, column)
                       : bl_write_store_expect(&store, column, value_of(batch.front()));
    });
    fill_column(store, BL_START, true, batch, [](Reference one) { return one.start; });
    for_each_column([&](int column, uint64_t differing, auto value_of) {
        if ((store.varying >> column & 1) != 0) {
            fill_column(store, column, differing != 0, batch, value_of);
        }
    });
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
