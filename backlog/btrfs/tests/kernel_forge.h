// Writes the items of a patched kernel, as docs/format/kernel.md gives them, and mends their
// checksums.
#pragma once

#include "base/codec.h"
#include "base/tests/random.h"
#include "index/tests/encode_run.h"

#include <algorithm>
#include <vector>

namespace backlog::btrfs::kernel::forged {

inline constexpr uint64_t number = 7;
inline constexpr uint64_t previous_checksum = 1234;
inline constexpr size_t event_count_at = 12;
inline constexpr size_t summary_at = 40;
inline constexpr size_t events_at = summary_at + BL_SUMMARY_BYTES;
inline constexpr size_t event_bytes = 24;

inline uint8_t* byte_at(std::string& bytes, size_t offset) {
    return reinterpret_cast<uint8_t*>(&bytes[offset]);
}

// Makes the first word the checksum of what follows it, up to `length`.
inline void seal_head(std::string& bytes, size_t length) {
    if (length >= 8 && length <= bytes.size()) {
        bl_store(byte_at(bytes, 0), bl_xxh64(byte_at(bytes, 8), length - 8, 0));
    }
}

// Seals as much as there is, wherever the header says that it lies.
inline void seal_run(std::string& run) {
    if (run.size() < events_at) {
        return;
    }
    const size_t pages_at = events_at + le32toh(load<uint32_t>(run, event_count_at)) * event_bytes;
    const uint64_t salt = bl_load(byte_at(run, summary_at + 8));
    seal_head(run, pages_at);
    for (size_t at = pages_at; at + BL_PAGE_BYTES <= run.size(); at += BL_PAGE_BYTES) {
        bl_page_seal(byte_at(run, at), salt, (at - pages_at) / BL_PAGE_BYTES);
    }
}

inline std::string words(const std::vector<uint64_t>& each) {
    Encoder out;
    std::ranges::for_each(each, [&](uint64_t word) { out.put_fixed(word); });
    return out.take();
}

// Adds in checkpoint 1 and half as many removes in checkpoint 2, all in the top-level subvolume.
// An event is three words. By default, there is a snapshot between the two checkpoints.
inline std::string make_run(test::Random& random, uint32_t record_count,
                            const std::vector<uint64_t>& events = {2, 256, 5}, uint64_t skip = 0) {
    std::vector<bl_record> records(record_count);
    for (uint64_t n = 0; n < record_count; ++n) {
        const bool add = n % 3 != 0;
        bl_record& record = records[n];
        record.start = random.below(1ULL << 40);
        record.length = 1 + random.below(1 << 20);
        record.inode = random.below(1 << 20);
        record.line = 5;
        record.skip = skip;
        (add ? record.from : record.to) = add ? 1 : 2;
    }
    std::string run = words({0, 1 | events.size() / 3 << 32, number, previous_checksum, 10}) +
                      std::string(BL_SUMMARY_BYTES, '\0') + words(events);
    bl_run_summary summary{};
    run += test::encode_run(records, 99, summary);
    bl_summary_encode(&summary, byte_at(run, summary_at));
    seal_run(run);
    return run;
}

inline std::string make_state(uint64_t version, uint64_t first_run, uint64_t next_run) {
    std::string state = words({0, version, 10, first_run, next_run, previous_checksum, 0});
    seal_head(state, state.size());
    return state;
}

}  // namespace backlog::btrfs::kernel::forged
