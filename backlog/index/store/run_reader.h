// Supplies one run's pages to the core, from its file through a cache. No page is used unverified.
#pragma once

#include <exception>

#include "base/files.h"
#include "index/store/outline.h"
#include "index/store/run.h"

namespace backlog {

class RunReader {
public:
    // The cache must outlive the reader. `sharers` is how many readers scan through it side by
    // side.
    RunReader(const Run& run, std::shared_ptr<File> file, PageCache& cache, size_t sharers = 1);
    RunReader(const RunReader&) = delete;
    RunReader& operator=(const RunReader&) = delete;
    ~RunReader();

    [[nodiscard]] const Run& run() const { return run_; }
    [[nodiscard]] Addresses bounds() const { return bounds_; }
    [[nodiscard]] const bl_run* core() const { return &core_; }
    [[nodiscard]] const std::shared_ptr<File>& file() const { return file_; }

    // Valid until the cache's next miss. Reads ahead, up to `last_wanted`, on a miss.
    const uint8_t* page(uint64_t number, uint64_t last_wanted) {
        if (slots_.empty() || slots_[number] == 0) {
            load(number, last_wanted);
        }
        return cache_.page(slots_[number]);
    }

    // Starts to fetch a group, if its page is cached. Asking for one line first gets the address
    // translated, which the rest would wait for.
    [[gnu::always_inline]] void prefetch_group(uint64_t position,
                                               uint32_t bytes = BL_USUAL_GROUP_BYTES) const {
        if (const auto slot = slots_.empty() ? 0 : slots_[position / BL_PAGE_BYTES]; slot != 0) {
            bl_prefetch(cache_.peek(slot) + bl_min(position % BL_PAGE_BYTES, BL_PAGE_BYTES - bytes),
                        bytes);
        }
    }

    // Calls visit(position, rows) as each group that may overlap the range is put in `columns`.
    template <typename Visit>
    void scan(bl_table table, Addresses range, bl_columns& columns, Visit&& visit) {
        bl_cursor cursor;
        bl_cursor_open(&cursor, &core_, table, range.first, range.last);
        const uint8_t* found = nullptr;
        for (uint64_t at = 0; checked(bl_cursor_next_group(&cursor, &found, &at)) > 0;) {
            // The next group most likely follows.
            const uint64_t end = run_.summary.pages * BL_PAGE_BYTES - 1;
            prefetch_group(std::min(at + BL_USUAL_GROUP_BYTES, end));
            if ((at + 2 * uint64_t{BL_USUAL_GROUP_BYTES}) / BL_PAGE_BYTES != at / BL_PAGE_BYTES) {
                prefetch_group(std::min((at / BL_PAGE_BYTES + 1) * BL_PAGE_BYTES, end));
            }
            const size_t rows = checked(bl_group_unpack(found, at % BL_PAGE_BYTES, &columns));
            visit(at, rows);
        }
    }

    Outline& outline() { return outline_; }

    // Starts to fetch the filter's words, where their pages are cached.
    void prefetch_filter(const bl_probe& probe) const {
        const bl_run_summary& summary = run_.summary;
        for (const auto& key : std::span(probe.keys, slots_.empty() ? 0 : probe.key_count)) {
            if ((summary.bloom_shifts >> key.shift & 1) != 0) {
                const uint64_t at = bl_bloom_position(&summary, key.hash);
                if (const PageCache::Slot slot = slots_[at / BL_PAGE_BYTES]; slot != 0) {
                    bl_prefetch(cache_.peek(slot) + at % BL_PAGE_BYTES, 8);
                }
            }
        }
    }

    // A bit for each table that may overlap the probe's range.
    uint32_t tables_to_search(const bl_probe& probe) {
        const auto word_at = [](void* self, uint64_t at) {
            const uint64_t number = at / BL_PAGE_BYTES;
            return bl_load(static_cast<RunReader*>(self)->page(number, number) +
                           at % BL_PAGE_BYTES);
        };
        return bl_probe_tables(&probe, &run_.summary, word_at, this);
    }

    // Passes on a result of the core, or throws what went wrong.
    [[nodiscard]] size_t checked(int64_t core_result) const {
        if (core_result < 0) {
            fail_core(static_cast<int>(core_result));
        }
        return static_cast<size_t>(core_result);
    }

private:
    static const uint8_t* source(void* context, uint64_t number, uint64_t last_wanted) noexcept;
    void load(uint64_t number, uint64_t last_wanted);
    void read_verified(uint64_t number, std::span<uint8_t> pages);
    [[noreturn]] void fail_core(int core_result) const;

    Addresses bounds_;
    PageCache& cache_;
    std::vector<PageCache::Slot> slots_;
    Outline outline_{*this, cache_};
    Run run_;
    bl_run core_{&run_.summary, source, this};
    std::shared_ptr<File> file_;
    uint64_t read_pages_max_;
    std::exception_ptr source_error_;
};

}  // namespace backlog
