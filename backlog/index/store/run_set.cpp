#include "index/store/run_set.h"

#include <algorithm>

namespace backlog {

RunSet::RunSet(const Manifest& manifest, PageCache& cache, const OpenFile& open_file,
               const RunSet* previous) {
    // The salt is in the key because a directory may have been given a wholly new index.
    std::map<std::pair<Serial, uint64_t>, std::shared_ptr<RunReader>> known;
    if (previous != nullptr) {
        for (const auto& reader : previous->all()) {
            known[{reader->run().serial, reader->run().summary.salt}] = reader;
        }
    }
    const auto reader_for = [&](const Run& run) {
        const auto found = known.find({run.serial, run.summary.salt});
        return found != known.end() ? found->second
                                    : std::make_shared<RunReader>(run, open_file(run), cache);
    };
    uint64_t reach = 0;
    for (const Run& run : manifest.partitions) {
        partitions_.push_back(reader_for(run));
        reach = std::max(reach, run.bounds().last);
        reach_so_far_.push_back(reach);
    }
    for (const Run& run : manifest.young) {
        add_young(reader_for(run));
    }
}

void RunSet::add_young(std::shared_ptr<RunReader> reader) {
    young_shifts_ |= reader->run().summary.bloom_shifts;
    young_.push_back(std::move(reader));
}

void RunSet::add_to(Merge& merge, Addresses range) const {
    bl_probe probe;
    bl_probe_prepare(&probe, young_shifts_, range.first, range.last);
    // Each probe is a cache miss. Started together, they overlap.
    for (const auto& reader : young_) {
        reader->prefetch_filter(probe);
    }
    size_t index = std::lower_bound(reach_so_far_.begin(), reach_so_far_.end(), range.first) -
                   reach_so_far_.begin();
    for (; index < partitions_.size() && partitions_[index]->bounds().first <= range.last;
         index++) {
        merge.add_run(*partitions_[index]);
    }
    for (const auto& reader : young_) {
        if (reader->bounds().overlaps(range)) {
            if (const uint32_t tables = reader->tables_to_search(probe); tables != 0) {
                merge.add_run(*reader, tables);
            }
        }
    }
}

std::vector<std::shared_ptr<RunReader>> RunSet::all() const {
    auto readers = partitions_;
    readers.insert(readers.end(), young_.begin(), young_.end());
    return readers;
}

}  // namespace backlog
