// A run's summary and pages, past their checksums, through the core's reader.
#include <array>
#include <cassert>

#include "fuzz.h"
#include "index/tests/encode_run.h"

namespace {

// An input is a range to look up, a summary, and the pages.
constexpr size_t range_bytes = 16;
constexpr size_t pages_at = range_bytes + BL_SUMMARY_BYTES;

std::string seed_of(uint32_t count) {
    std::vector<bl_record> records(count);
    for (uint64_t index = 0; bl_record & record : records) {
        record.start = index * index;
        record.length = 1 + index % 70;
        record.inode = index % 3 == 0 ? index << 50 : 5;
        (index++ % 4 == 0 ? record.to : record.from) = 9;
    }
    bl_run_summary summary;
    std::string seed = std::string(pages_at, '\0') + backlog::test::encode_run(records, 0, summary);
    auto* bytes = reinterpret_cast<uint8_t*>(seed.data());
    bl_store(bytes, count % 2 == 0 ? 0 : 100);
    bl_store(bytes + 8, count % 2 == 0 ? UINT64_MAX : 100);
    bl_summary_encode(&summary, bytes + range_bytes);
    return seed;
}

// Hands out a copy of each page, so that a read past its end is caught.
struct Pages {
    std::string_view all;
    uint64_t count;
    std::vector<uint8_t> current;

    static const uint8_t* source(void* context, uint64_t number, uint64_t last_wanted) {
        auto* self = static_cast<Pages*>(context);
        assert(number < self->count && last_wanted < self->count);
        if (number >= self->all.size() / BL_PAGE_BYTES) {
            return nullptr;
        }
        const auto page = self->all.substr(number * BL_PAGE_BYTES, BL_PAGE_BYTES);
        self->current.assign(page.begin(), page.end());
        return self->current.data();
    }

    static uint64_t word_at(void* context, uint64_t position) {
        const uint8_t* page = source(context, position / BL_PAGE_BYTES, 0);
        return page == nullptr ? 0 : bl_load(page + position % BL_PAGE_BYTES);
    }
};

}  // namespace

std::vector<std::string> fuzz::seeds() {
    return {seed_of(1), seed_of(40), seed_of(301), seed_of(700)};
}

void fuzz::run(std::string_view input) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(input.data());
    bl_run_summary summary;
    if (input.size() < pages_at || !bl_summary_decode(bytes + range_bytes, &summary)) {
        return;
    }
    const uint64_t first = bl_load(bytes);
    const uint64_t last = bl_max(first, bl_load(bytes + 8));
    Pages pages{input.substr(pages_at), summary.pages};
    const bl_run run{&summary, Pages::source, &pages};
    bl_probe probe;
    bl_probe_prepare(&probe, summary.bloom_shifts, first, last);
    bl_probe_tables(&probe, &summary, Pages::word_at, &pages);
    std::array<bl_record, BL_GROUP_RECORDS> group;
    std::array<bl_entry, BL_NODE_ENTRIES> entries;
    bl_columns columns{};
    for (const bl_table table : {BL_TABLE_FROM, BL_TABLE_TO, BL_TABLE_COMBINED}) {
        bl_groups_before(&run, table, first);
        bl_cursor cursor;
        bl_cursor_open(&cursor, &run, table, first, last);
        for (int count = 0; (count = bl_cursor_next(&cursor, group.data())) > 0;) {
            assert(bl_record_valid(&group.at(count - 1)) && group[count - 1].start <= last);
        }
        bl_cursor_open(&cursor, &run, table, first, last);
        const uint8_t* page = nullptr;
        for (uint64_t at = 0; bl_cursor_next_group(&cursor, &page, &at) > 0;) {
            assert(bl_group_unpack(page, at % BL_PAGE_BYTES, &columns) <= BL_GROUP_RECORDS);
            assert(bl_node_decode(page, at, entries.data()) <= BL_NODE_ENTRIES);
        }
    }
}
