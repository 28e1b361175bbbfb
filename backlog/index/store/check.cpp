#include "index/store/check.h"

#include <algorithm>
#include <array>

namespace backlog {
namespace {

constexpr uint64_t cache_bytes = 1 << 20;

using Group = std::array<bl_record, BL_GROUP_RECORDS>;

class RunCheck {
public:
    RunCheck(const RunReader& original, PageCache& cache)
        : reader_(original.run(), original.file(), cache) {}

    void check_pages() {
        const uint64_t pages = reader_.run().summary.pages;
        for (uint64_t number = 0; number < pages; number++) {
            reader_.page(number, pages - 1);
        }
    }

    void check_table(bl_table table) {
        bl_cursor cursor;
        bl_cursor_open(&cursor, reader_.core(), table, 0, UINT64_MAX);
        bl_record previous{};
        uint64_t total = 0;
        while (const size_t count = reader_.checked(bl_cursor_next(&cursor, group_.data()))) {
            const std::span records(group_.data(), count);
            for (const bl_record& record : records) {
                require(bl_record_compare(&previous, &record, BL_COLUMNS) <= 0, "is out of order");
                const uint64_t reach = bl_record_reach(&record);
                bl_probe probe;
                bl_probe_prepare(&probe, reader_.run().summary.bloom_shifts, reach, reach);
                require((reader_.tables_to_search(probe) >> table & 1) != 0,
                        "has an extent that its Bloom filter lacks");
                previous = record;
            }
            require_findable(table, *std::max_element(records.begin(), records.end(), by_reach));
            total += count;
        }
        require(total == reader_.run().summary.tables[table].records,
                "does not have the records that its summary counts");
    }

private:
    static bool by_reach(const bl_record& a, const bl_record& b) {
        return bl_record_reach(&a) < bl_record_reach(&b);
    }

    // A group's furthest address is the one that a faulty index would miss. Any record there will
    // do, which keeps the check linear when thousands of groups share one extent.
    void require_findable(bl_table table, const bl_record& record) {
        const uint64_t reach = bl_record_reach(&record);
        bl_cursor cursor;
        bl_cursor_open(&cursor, reader_.core(), table, reach, reach);
        require(reader_.checked(bl_cursor_next(&cursor, found_.data())) > 0,
                "has an extent that its index does not find");
    }

    void require(bool holds, const char* otherwise) const {
        if (!holds) {
            fail_damaged(reader_.file()->path(), "the run at page ", reader_.run().first_page, " ",
                         otherwise);
        }
    }

    RunReader reader_;
    Group group_;
    Group found_;
};

}  // namespace

void check_runs(const Database& database, const Progress& progress) {
    const auto readers = database.runs().all();
    for (size_t done = 0; done < readers.size(); done++) {
        if (!progress(done, readers.size())) {
            fail(BACKLOG_STOPPED, "the check was stopped");
        }
        // The filter is probed at random, so the cache must hold all of it.
        PageCache cache(cache_bytes + 2 * readers[done]->run().summary.bloom_words * 8);
        RunCheck check(*readers[done], cache);
        check.check_pages();
        for (const bl_table table : {BL_TABLE_FROM, BL_TABLE_TO, BL_TABLE_COMBINED}) {
            check.check_table(table);
        }
    }
    progress(readers.size(), readers.size());
}

}  // namespace backlog
