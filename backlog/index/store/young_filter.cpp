#include "index/store/young_filter.h"

#include <algorithm>

namespace backlog {
namespace {

constexpr uint32_t group_number_bits = 20;
constexpr uint32_t group_number_max = (1U << group_number_bits) - 1;
constexpr uint64_t buckets_per_frame = BL_PAGE_BYTES / BL_LINE_BYTES;
// Of the 16 that fit, so that few buckets overflow.
constexpr uint64_t cells_per_bucket = 9;

uint64_t frames_for(uint64_t cells) {
    return cells / (cells_per_bucket * buckets_per_frame) + 1;
}

}  // namespace

bool YoungFilter::fits(Runs runs, const PageCache& cache) {
    uint64_t records = 0;
    uint64_t pages = 0;
    for (const auto& reader : runs) {
        records += reader->run().records();
        pages += reader->run().summary.pages;
    }
    return frames_for(records) <= cache.capacity_pages() / 2 && pages <= listed_pages_max &&
           records / BL_GROUP_RECORDS <= group_number_max;
}

// Calls visit(group, hashes) with the hashes of each group's cells.
template <typename Visit>
void YoungFilter::for_each_group(Runs runs, Visit visit) {
    const auto columns = std::make_unique<bl_columns>();
    std::array<uint32_t, size_t{2} * BL_GROUP_RECORDS> hashes;
    for (const auto& reader : runs) {
        for (const bl_table table : {BL_TABLE_FROM, BL_TABLE_TO, BL_TABLE_COMBINED}) {
            reader->scan(table, {}, *columns, [&](uint64_t position, size_t rows) {
                size_t count = 0;
                for (size_t row = 0; row < rows; row++) {
                    const uint64_t start = columns->values[BL_START][row];
                    const uint64_t length = columns->values[BL_LENGTH][row];
                    const uint32_t shift = bl_bloom_shift(length);
                    shifts_ |= uint64_t{1} << shift;
                    const uint32_t first = bl_bloom_hash(start >> shift, shift);
                    const uint32_t last = bl_bloom_hash((start + length - 1) >> shift, shift);
                    // The records of one extent would repeat its cells.
                    for (const uint32_t hash : {first, last}) {
                        hashes[count] = hash;
                        count += (count < 1 || hash != hashes[count - 1]) &&
                                 (count < 2 || hash != hashes[count - 2]);
                    }
                }
                visit({reader.get(), static_cast<uint32_t>(position)},
                      std::span(hashes).first(count));
            });
        }
    }
}

std::shared_ptr<YoungFilter> YoungFilter::build(Runs runs, PageCache& cache) {
    auto filter = std::make_shared<YoungFilter>(cache, runs.size());
    uint64_t cells = 0;
    filter->for_each_group(runs, [&](GroupList::Group group, std::span<const uint32_t> hashes) {
        filter->groups_.push_back(group);
        cells += hashes.size();
    });
    if (frames_for(cells) > cache.capacity_pages() / 2 ||
        filter->groups_.size() > group_number_max) {
        return nullptr;
    }
    filter->slots_.resize(frames_for(cells));
    filter->buckets_ = static_cast<uint32_t>(filter->slots_.size() * buckets_per_frame);
    for (PageCache::Slot& slot : filter->slots_) {
        auto* frame = reinterpret_cast<Bucket*>(cache.insert(slot, PageCache::Stay::pinned));
        std::uninitialized_value_construct_n(frame, buckets_per_frame);
        filter->frames_.push_back(frame);
    }
    uint32_t number = 0;
    filter->for_each_group(runs, [&](GroupList::Group, std::span<const uint32_t> hashes) {
        number++;
        for (const uint32_t hash : hashes) {
            __builtin_prefetch(&filter->bucket(filter->home_of(hash)));
        }
        for (const uint32_t hash : hashes) {
            filter->insert(hash, number);
        }
    });
    return filter;
}

YoungFilter::~YoungFilter() {
    for (PageCache::Slot& slot : slots_) {
        cache_.release(slot);
    }
}

YoungFilter::Bucket& YoungFilter::bucket(uint32_t number) const {
    return frames_[number / buckets_per_frame][number % buckets_per_frame];
}

void YoungFilter::insert(uint32_t hash, uint32_t group) {
    uint32_t number = home_of(hash);
    while (bucket(number).back() != 0) {
        number = after(number);
    }
    Bucket& entries = bucket(number);
    uint32_t taken = 0;
    for (const uint32_t entry : entries) {
        taken += entry != 0 ? 1 : 0;
    }
    entries[taken] = hash << group_number_bits | group;
}

bool YoungFilter::find_cell(uint32_t hash, size_t first_own, GroupList& groups) const {
    static constexpr Bucket bit_of{1,   2,   4,    8,    16,   32,   64,    128,
                                   256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const uint32_t tag = hash << group_number_bits;
    for (uint32_t number = home_of(hash);; number = after(number)) {
        const Bucket& entries = bucket(number);
        uint32_t matches = 0;
        for (size_t index = 0; index < entries.size(); index++) {
            matches |= bit_of[index] & -uint32_t{(entries[index] ^ tag) - 1 < group_number_max};
        }
        for (; matches != 0; matches &= matches - 1) {
            const auto group = groups_[(entries[bl_trailing_zeros(matches)] ^ tag) - 1];
            // A group that was read twice would count twice.
            bool listed = false;
            for (const auto& other : groups.view().subspan(first_own)) {
                listed |= other.position == group.position && other.reader == group.reader;
            }
            if (!listed && !groups.add(group)) {
                return false;
            }
        }
        if (entries.back() == 0) {
            return true;
        }
    }
}

bool YoungFilter::find(Addresses range, GroupList& groups) const {
    bl_probe probe;
    bl_probe_prepare(&probe, shifts_, range.first, range.last);
    const size_t first_own = groups.count;
    return probe.wide_shifts == 0 &&
           std::all_of(probe.keys, probe.keys + probe.key_count, [&](const bl_probe_key& key) {
               return find_cell(key.hash, first_own, groups);
           });
}

void YoungFilter::prefetch(Addresses range) const {
    for (uint64_t shifts = shifts_; shifts != 0; shifts &= shifts - 1) {
        const uint32_t shift = bl_trailing_zeros(shifts);
        const Bucket& home = bucket(home_of(bl_bloom_hash(range.first >> shift, shift)));
        bl_prefetch(reinterpret_cast<const uint8_t*>(&home), sizeof home);
    }
}

}  // namespace backlog
