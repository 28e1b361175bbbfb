// Readers for a manifest's runs, arranged so that a lookup meets only those that it must.
#pragma once

#include <functional>
#include <map>

#include "index/store/manifest.h"
#include "index/store/merge.h"

namespace backlog {

class RunSet {
public:
    using OpenFile = std::function<std::shared_ptr<File>(const Run&)>;

    // Opens every file now, which is what lets a reader keep its view when compaction deletes them.
    // Takes over the readers of `previous`, cached pages and all, for runs that are still the same.
    RunSet(const Manifest& manifest, PageCache& cache, const OpenFile& open_file,
           const RunSet* previous);

    void add_young(std::shared_ptr<RunReader> reader);

    // Adds every run that may overlap the range.
    void add_to(Merge& merge, Addresses range) const;

    [[nodiscard]] const std::vector<std::shared_ptr<RunReader>>& partitions() const {
        return partitions_;
    }
    [[nodiscard]] const std::vector<std::shared_ptr<RunReader>>& young() const { return young_; }

    // Partitions first.
    [[nodiscard]] std::vector<std::shared_ptr<RunReader>> all() const;

private:
    std::vector<std::shared_ptr<RunReader>> partitions_;
    std::vector<std::shared_ptr<RunReader>> young_;
    // The cell sizes of all the young runs' filters.
    uint64_t young_shifts_ = 0;
    // The highest address that each partition, or any before it, reaches: an extent belongs to the
    // partition in which it starts, but may run on through others.
    std::vector<uint64_t> reach_so_far_;
};

}  // namespace backlog
