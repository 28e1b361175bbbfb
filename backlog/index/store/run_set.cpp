#include "index/store/run_set.h"

#include <algorithm>

namespace backlog {
namespace {

// Probing fewer filters than this costs little more than probing a combined one.
constexpr size_t combined_filters_min = 4;

}  // namespace

RunSet::RunSet(const Manifest& manifest, PageCache& cache, const OpenFile& open_file,
               const RunSet* previous)
    : cache_(&cache) {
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
    if (previous != nullptr && previous->young_.size() <= young_.size() &&
        std::equal(previous->young_.begin(), previous->young_.end(), young_.begin())) {
        filter_ = previous->filter_;
        probes_ = previous->probes_;
    }
}

void RunSet::add_young(std::shared_ptr<RunReader> reader) {
    young_shifts_ |= reader->run().summary.bloom_shifts;
    young_records_ += reader->run().records();
    young_.push_back(std::move(reader));
}

std::span<const std::shared_ptr<RunReader>> RunSet::partitions_in(Addresses range) const {
    const size_t first = bl_tuples_before(reach_so_far_.data(), reach_so_far_.size(),
                                          sizeof(uint64_t), &range.first, 1);
    size_t end = first;
    while (end < partitions_.size() && partitions_[end]->bounds().first <= range.last) {
        end++;
    }
    return std::span(partitions_).subspan(first, end - first);
}

void RunSet::add_to(Merge& merge, Addresses range) const {
    for (const auto& reader : partitions_in(range)) {
        merge.add_run(*reader);
    }
    add_young_to(merge, range);
}

// Calls visit(reader, tables) for the runs that their filters let pass, until it returns false.
template <typename Visit>
bool RunSet::probe_young(size_t first, Addresses range, Visit visit) const {
    const auto readers = std::span(young_).subspan(first);
    bl_probe probe;
    bl_probe_prepare(&probe, young_shifts_, range.first, range.last);
    // Each probe is a cache miss. Started together, they overlap.
    for (const auto& reader : readers) {
        reader->prefetch_filter(probe);
    }
    return std::all_of(readers.begin(), readers.end(), [&](const auto& reader) {
        const uint32_t tables =
            reader->bounds().overlaps(range) ? reader->tables_to_search(probe) : 0;
        return tables == 0 || visit(*reader, tables);
    });
}

void RunSet::add_young_to(Merge& merge, Addresses range) const {
    probe_young(0, range, [&](const RunReader& reader, uint32_t tables) {
        merge.add_run(reader, tables);
        return true;
    });
}

bool RunSet::find_groups(Addresses range, GroupList& groups) const {
    groups.count = 0;
    for (const auto& reader : partitions_in(range)) {
        if (!reader->outline().find(BL_ALL_TABLES, range, groups)) {
            return false;
        }
    }
    return young_.empty() || find_young_groups(range, groups);
}

bool RunSet::find_young_groups(Addresses range, GroupList& groups) const {
    const size_t before = groups.count;
    const size_t covered = filter_ ? filter_->run_count() : 0;
    const size_t done = filter_ && filter_->find(range, groups) ? covered : 0;
    if (done == young_.size()) {
        return true;
    }
    groups.count = done == 0 ? before : groups.count;
    const bool few = probe_young(done, range, [&](RunReader& reader, uint32_t tables) {
        return reader.outline().find(tables, range, groups);
    });
    if (few && young_.size() - covered >= combined_filters_min) {
        probes_ += young_.size() - covered;
        combine_filters_if_due();
    }
    return few;
}

// A record costs about as much to enter as a filter does to probe. So waiting for this many probes
// at most doubles the cost of lookups, however soon they stop or the runs change.
void RunSet::combine_filters_if_due() const {
    if (probes_ >= young_records_) {
        probes_ = 0;
        if (YoungFilter::fits(young_, *cache_)) {
            filter_.reset();
            filter_ = YoungFilter::build(young_, *cache_);
        }
    }
}

std::vector<std::shared_ptr<RunReader>> RunSet::all() const {
    auto readers = partitions_;
    readers.insert(readers.end(), young_.begin(), young_.end());
    return readers;
}

}  // namespace backlog
