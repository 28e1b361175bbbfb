// One filter for many young runs, built in memory: a hash table from the cells of bloom.h to the
// groups that have an extent there. A lookup reads one cache line of it, in place of a word of each
// run's filter and the nodes of those that pass.
#pragma once

#include "index/store/run_reader.h"

namespace backlog {

class YoungFilter {
public:
    using Runs = std::span<const std::shared_ptr<RunReader>>;

    // It takes some 7 bytes for each cell, from at most half of the cache. This tells without any
    // reading whether that could be enough.
    static bool fits(Runs runs, const PageCache& cache);
    // Reads all of the runs, which must outlive it. Returns null if it does not fit after all.
    static std::shared_ptr<YoungFilter> build(Runs runs, PageCache& cache);

    YoungFilter(PageCache& cache, size_t run_count) : cache_(cache), run_count_(run_count) {}
    YoungFilter(const YoungFilter&) = delete;
    YoungFilter& operator=(const YoungFilter&) = delete;
    ~YoungFilter();

    [[nodiscard]] size_t run_count() const { return run_count_; }

    // Adds the groups that may overlap the range. Returns false, perhaps after adding some, if the
    // range is too wide or they are too many.
    bool find(Addresses range, GroupList& groups) const;
    void prefetch(Addresses range) const;

private:
    // A cache line, filled from its start. Each entry is a hash's low bits above a group's number,
    // counted from 1. What does not fit goes in the next line.
    using Bucket = std::array<uint32_t, BL_LINE_BYTES / sizeof(uint32_t)>;

    template <typename Visit>
    void for_each_group(Runs runs, Visit visit);
    [[nodiscard]] Bucket& bucket(uint32_t number) const;
    [[nodiscard]] uint32_t home_of(uint32_t hash) const { return bl_bloom_word(hash, buckets_); }
    [[nodiscard]] uint32_t after(uint32_t number) const {
        return number + 1 == buckets_ ? 0 : number + 1;
    }
    void insert(uint32_t hash, uint32_t group);
    bool find_cell(uint32_t hash, size_t first_own, GroupList& groups) const;

    PageCache& cache_;
    size_t run_count_;
    uint64_t shifts_ = 0;
    uint32_t buckets_ = 0;
    std::vector<PageCache::Slot> slots_;
    std::vector<Bucket*> frames_;
    std::vector<GroupList::Group> groups_;
};

}  // namespace backlog
