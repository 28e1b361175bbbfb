// The freestanding core on its own, with values that no file system would bring.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/core.h"
#include "base/tests/seeds.h"
#include "index/tests/encode_run.h"

namespace backlog::test {
namespace {

using Columns = std::array<uint64_t, BL_COLUMNS>;
using Page = std::array<uint8_t, BL_PAGE_BYTES>;

Columns columns_of(const bl_record& record) {
    return std::to_array(record.column);
}

// Each column gets its own base, width and shift, so that every packing is met.
std::vector<bl_record> random_records(Random& random, size_t count, bool widest = false) {
    std::vector<bl_record> records(count);
    for (int column = 0; column < BL_COLUMNS; column++) {
        const uint64_t width = widest ? 64 : random.one_of({0, 1, 56, 57, 64, random.below(65)});
        const uint64_t shift = widest ? 0 : random.below(65 - std::max<uint64_t>(width, 1));
        const uint64_t base = random.percent(50) ? 0 : random.next();
        for (bl_record& record : records) {
            record.column[column] =
                base + (width == 0 ? 0 : random.next() >> (64 - width) << shift);
        }
    }
    for (bl_record& record : records) {
        record.start = std::min(record.start, UINT64_MAX - 1);
        record.length = std::clamp<uint64_t>(record.length, 1, UINT64_MAX - record.start);
        record.from |= 1;
        record.to = 0;
    }
    return records;
}

class MemoryRun {
public:
    explicit MemoryRun(const std::vector<bl_record>& records) {
        const std::string bytes = encode_run(records, salt, summary);
        pages.resize(bytes.size() / BL_PAGE_BYTES);
        std::memcpy(pages.data(), bytes.data(), bytes.size());
    }

    uint32_t tables_to_search(uint64_t first, uint64_t last) {
        const auto word_at = [](void* context, uint64_t at) {
            const Page& page = static_cast<MemoryRun*>(context)->pages.at(at / BL_PAGE_BYTES);
            return bl_load(&page[at % BL_PAGE_BYTES]);
        };
        bl_probe probe;
        bl_probe_prepare(&probe, summary.bloom_shifts, first, last);
        return bl_probe_tables(&probe, &summary, word_at, this);
    }

    std::vector<Columns> overlapping(uint64_t first, uint64_t last) {
        const bl_page_source source = [](void* context, uint64_t number, uint64_t) {
            return std::as_const(static_cast<MemoryRun*>(context)->pages).at(number).data();
        };
        const bl_run run{&summary, source, this};
        std::vector<Columns> found;
        std::vector<bl_record> group(BL_GROUP_RECORDS);
        bl_cursor cursor;
        if ((tables_to_search(first, last) >> BL_TABLE_FROM & 1) != 0 &&
            bl_cursor_open(&cursor, &run, BL_TABLE_FROM, first, last)) {
            for (int count = 0; (count = bl_cursor_next(&cursor, group.data())) > 0;) {
                std::transform(group.begin(), group.begin() + count, std::back_inserter(found),
                               columns_of);
            }
        }
        return found;
    }

    static constexpr uint64_t salt = 77;
    std::vector<Page> pages;
    bl_run_summary summary{};
};

TEST(Core, RunsGiveBackExactlyWhatOverlaps) {
    for_each_seed(60, [](uint64_t seed) {
        Random random(seed);
        const auto records =
            random_records(random, random.one_of({1, 12, 13, 128, 129, 700, 64 * 128 + 1}));
        MemoryRun run(records);
        for (int trial = 0; trial < 12; trial++) {
            const bl_record& target = random.pick(records);
            const uint64_t first = trial == 0 ? 0 : target.start + random.below(target.length + 1);
            const uint64_t last =
                trial == 0 ? UINT64_MAX
                           : std::max(first, first + (random.next() >> random.below(64)) % 9);
            std::vector<Columns> wanted;
            for (const bl_record& record : records) {
                if (record.start <= last && bl_record_reach(&record) >= first) {
                    wanted.push_back(columns_of(record));
                }
            }
            std::sort(wanted.begin(), wanted.end());
            ASSERT_TRUE(run.overlapping(first, last) == wanted) << first << ".." << last;
        }
    });
}

TEST(Core, RecordsThatDoNotPackStayWithinTheReservedPages) {
    Random random(1);
    for (const size_t count : {1, 50, 5'000, 100'000}) {
        EXPECT_LE(MemoryRun(random_records(random, count, true)).pages.size(),
                  bl_run_pages_max(count));
    }
}

TEST(Core, AddressesThatDifferInHighAndLowBitsAloneAreSorted) {
    for_each_seed(8, [](uint64_t seed) {
        Random random(seed);
        auto records = random_records(random, 2'000);
        const uint64_t shift = 33 + random.below(29);
        std::vector<Columns> wanted;
        for (bl_record& record : records) {
            record.start = (random.below(4) << shift) + 77 + random.below(3'000);
            record.length = 1;
            wanted.push_back(columns_of(record));
        }
        std::sort(wanted.begin(), wanted.end());
        ASSERT_TRUE(MemoryRun(records).overlapping(0, UINT64_MAX) == wanted);
    });
}

// `backlog_check` scans, so what a scan accepts must be what lookups find.
TEST(Core, NoChangeToAGroupLetsAScanAndALookupDisagree) {
    std::vector<bl_record> records(BL_GROUP_RECORDS);
    for (uint64_t row = 0; row < records.size(); row++) {
        records[row].start = 1000 + 10 * row + row % 3;
        records[row].length = 1;
        records[row].from = 1;
    }
    const MemoryRun run(records);
    std::vector<bl_record> found(BL_GROUP_RECORDS);
    const auto columns = std::make_unique<bl_columns>();
    uint64_t refused = 0;
    for (uint64_t bit = 0; bit < 8 * run.summary.tables[BL_TABLE_FROM].root; bit++) {
        Page page = run.pages.at(0);
        page.at(bit / 8) ^= 1U << bit % 8;
        const int count = bl_group_decode(page.data(), 0, 0, UINT64_MAX, records.data());
        refused += count < 0 ? 1 : 0;
        ASSERT_EQ(bl_group_unpack(page.data(), 0, columns.get()) < 0, count < 0) << "bit " << bit;
        for (const bl_record& record : std::span(records).first(std::max(count, 0))) {
            ASSERT_GT(bl_group_decode(page.data(), 0, record.start, record.start, found.data()), 0)
                << "bit " << bit;
        }
    }
    EXPECT_GT(refused, 0U);
}

// Vector instructions take only some widths, and leave the ends of columns and pages to plain
// loops.
TEST(Core, EveryWidthComesBackByRowAndByColumn) {
    Random random(1);
    const auto group = std::make_unique<bl_group>();
    const auto columns = std::make_unique<bl_columns>();
    std::vector<bl_record> found(BL_GROUP_RECORDS);
    for (uint32_t trial = 0; trial < 65 * 12; trial++) {
        const uint32_t width = trial % 65;
        const uint64_t unit = random.one_of({1, 3, 4096});
        group->count = static_cast<uint32_t>(random.one_of({128, 128, 1 + random.below(128)}));
        uint64_t start = random.one_of({0, 1ULL << 32, 1ULL << 63}) + random.below(9);
        for (uint32_t row = 0; row < group->count; row++) {
            start += unit * (random.below(1ULL << width % 32) + trial % 2);
            group->values[BL_START][row] = start;
            group->values[BL_LENGTH][row] = unit;
            group->values[BL_FROM][row] = 1 + trial / 7;
            group->values[BL_TO][row] = width == 0 ? 0 : random.next() >> (64 - width);
        }
        // Once to learn its size, and then at the very end of the page.
        Page page{};
        uint32_t bytes = 0;
        ASSERT_EQ(bl_group_encode(group.get(), 0, page.data(), 4000, &bytes), group->count);
        const uint32_t offset = trial % 3 == 0 ? BL_PAYLOAD_BYTES - bytes : 0;
        std::memmove(&page[offset], page.data(), bytes);

        ASSERT_EQ(bl_group_unpack(page.data(), offset, columns.get()), group->count);
        const uint64_t* starts = group->values[BL_START];
        for (uint32_t row = 0; row < group->count; row++) {
            const uint64_t address = starts[row] + random.below(unit);
            const auto [first, end] = std::equal_range(starts, starts + group->count, starts[row]);
            ASSERT_EQ(bl_group_decode(page.data(), offset, address, address, found.data()),
                      end - first);
            for (int column = 0; column < BL_COLUMNS; column++) {
                ASSERT_EQ(columns->values[column][row], group->values[column][row]) << trial;
                ASSERT_EQ(found[starts + row - first].column[column], group->values[column][row]);
            }
        }
    }
}

// Stored filters depend on these, and a change would lose owners without any error.
TEST(Core, TheFiltersHashIsAsDocumented) {
    EXPECT_EQ(bl_bloom_hash(0x123456789a, 12), 0xd74b4e59U);
    EXPECT_EQ(bl_bloom_mask(0xd74b4e59U, BL_TABLE_FROM), 0x1800000000a4ULL);
    EXPECT_EQ(bl_bloom_mask(0xd74b4e59U, BL_TABLE_TO), std::rotl(0x1800000000a4ULL, 32));
}

// Regular strides are where a cheap hash would go wrong.
TEST(Core, TheFilterNamesTheRightTableAndSeldomAnother) {
    constexpr uint64_t count = 20'000;
    for (const uint64_t stride : {2ULL, 64ULL, 1000ULL, 1ULL << 20, 1ULL << 32}) {
        std::vector<bl_record> records(count);
        for (uint64_t index = 0; index < count; index++) {
            records[index].start = index * stride * 4096;
            records[index].length = 4096;
            (index % 3 == 0 ? records[index].to : records[index].from) = 1;
        }
        MemoryRun run(records);
        uint64_t wrong_table = 0;
        uint64_t wrong_cell = 0;
        for (const bl_record& record : records) {
            const uint32_t tables = run.tables_to_search(record.start + 7, record.start + 7);
            ASSERT_NE(tables & 1U << (record.to != 0 ? BL_TABLE_TO : BL_TABLE_FROM), 0);
            wrong_table += tables >> (record.to != 0 ? BL_TABLE_FROM : BL_TABLE_TO) & 1;
            const uint64_t absent = record.start + stride / 2 * 4096;
            wrong_cell += run.tables_to_search(absent, absent) >> BL_TABLE_FROM & 1;
        }
        EXPECT_LT(wrong_table, count * 30 / 1000) << "stride " << stride;
        EXPECT_LT(wrong_cell, count * 15 / 1000) << "stride " << stride;
    }
}

TEST(Core, APageIsIntactOnlyInItsOwnPlace) {
    Random random(1);
    MemoryRun run(random_records(random, 200, true));
    const uint8_t* page = run.pages.at(1).data();
    EXPECT_TRUE(bl_page_intact(page, MemoryRun::salt, 1));
    EXPECT_FALSE(bl_page_intact(page, MemoryRun::salt, 2));
    EXPECT_FALSE(bl_page_intact(page, random.next(), 1));
    run.pages[1][100] ^= 1;
    EXPECT_FALSE(bl_page_intact(page, MemoryRun::salt, 1));
}

}  // namespace
}  // namespace backlog::test
