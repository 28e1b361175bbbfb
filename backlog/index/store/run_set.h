// Readers for a manifest's runs, arranged so that a lookup meets only those that it must.
#pragma once

#include <functional>
#include <map>

#include "index/store/manifest.h"
#include "index/store/merge.h"
#include "index/store/young_filter.h"

namespace backlog {

class RunSet {
public:
    using OpenFile = std::function<std::shared_ptr<File>(const Run&)>;

    // Opens every file now, which is what lets a reader keep its view when compaction deletes them.
    // Takes over the readers of `previous`, cached pages and all, for runs that are still the same.
    RunSet(const Manifest& manifest, PageCache& cache, const OpenFile& open_file,
           const RunSet* previous);

    void add_young(std::shared_ptr<RunReader> reader);

    // Adds every run that may overlap the range, or only the young ones.
    void add_to(Merge& merge, Addresses range) const;
    void add_young_to(Merge& merge, Addresses range) const;

    // Those that may overlap the range.
    [[nodiscard]] std::span<const std::shared_ptr<RunReader>> partitions_in(Addresses range) const;

    // Lists every group that may overlap the range. Returns false if they are more than a few.
    bool find_groups(Addresses range, GroupList& groups) const;
    // Starts to fetch what that will look at first.
    void prefetch(Addresses range) const {
        if (filter_) {
            filter_->prefetch(range);
        }
    }

    [[nodiscard]] const std::vector<std::shared_ptr<RunReader>>& partitions() const {
        return partitions_;
    }
    [[nodiscard]] const std::vector<std::shared_ptr<RunReader>>& young() const { return young_; }

    // Partitions first.
    [[nodiscard]] std::vector<std::shared_ptr<RunReader>> all() const;

private:
    template <typename Visit>
    bool probe_young(size_t first, Addresses range, Visit visit) const;
    bool find_young_groups(Addresses range, GroupList& groups) const;
    void combine_filters_if_due() const;

    PageCache* cache_;
    std::vector<std::shared_ptr<RunReader>> partitions_;
    std::vector<std::shared_ptr<RunReader>> young_;
    // The cell sizes of all the young runs' filters.
    uint64_t young_shifts_ = 0;
    // It covers the first young runs. The others' own filters have had this many probes since.
    mutable std::shared_ptr<YoungFilter> filter_;
    mutable uint64_t probes_ = 0;
    uint64_t young_records_ = 0;
    // The highest address that each partition, or any before it, reaches: an extent belongs to the
    // partition in which it starts, but may run on through others.
    std::vector<uint64_t> reach_so_far_;
};

}  // namespace backlog
