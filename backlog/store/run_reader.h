// Supplies one run's pages to the core, from its file through a cache. No page is used unverified.
#pragma once

#include <exception>

#include "store/files.h"
#include "store/page_cache.h"
#include "store/run.h"

namespace backlog {

class RunReader {
public:
    // The cache must outlive the reader.
    RunReader(const Run& run, std::shared_ptr<File> file, PageCache& cache);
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

    // Starts to fetch the filter's word for an address, if its page is cached.
    void prefetch_filter(uint64_t address) const {
        const bl_run_summary& summary = run_.summary;
        if (summary.bloom_words != 0 && summary.bloom_shifts != 0 && !slots_.empty()) {
            const uint32_t shift = bl_trailing_zeros(summary.bloom_shifts);
            const uint64_t at = bl_bloom_position(&summary, bl_bloom_hash(address >> shift, shift));
            if (const PageCache::Slot slot = slots_[at / BL_PAGE_BYTES]; slot != 0) {
                __builtin_prefetch(cache_.page(slot) + at % BL_PAGE_BYTES);
            }
        }
    }

    // Passes on a result of the core, or throws what went wrong.
    [[nodiscard]] size_t checked(int core_result) const {
        if (core_result < 0) {
            fail_core(core_result);
        }
        return static_cast<size_t>(core_result);
    }

private:
    static const uint8_t* source(void* context, uint64_t number, uint64_t last_wanted) noexcept;
    void load(uint64_t number, uint64_t last_wanted);
    [[noreturn]] void fail_core(int core_result) const;

    Addresses bounds_;
    PageCache& cache_;
    std::vector<PageCache::Slot> slots_;
    Run run_;
    bl_run core_{&run_.summary, source, this};
    std::shared_ptr<File> file_;
    std::exception_ptr source_error_;
};

}  // namespace backlog
