// Gathers new summaries in memory, and writes and merges segments.
#include "btrfs/catalog/draft.h"

namespace backlog::btrfs {
namespace {

constexpr size_t spilled_bytes_min = 4 << 20;
// On a very large volume the budget grows to this share of what has been written, so that the
// segments stay few.
constexpr size_t spilled_share = 64;
// Spills part the versions of a block, which then compress less, and each is an open file.
constexpr size_t merged_spills_min = 16;
// Each save is a segment, and so an open file. Waiting this much longer after each keeps a scan of
// two days to 200 of them.
constexpr std::chrono::seconds save_interval_step{10};

// The newest segments merge once there are this many of about one size. Large ones wait for a
// sweep, so that a small refresh never pays for a large rewrite.
constexpr size_t merged_segments_min = 4;
constexpr uint64_t merged_bytes_max = 1 << 20;

}  // namespace

Draft::Draft(std::unique_ptr<Directory> directory, std::span<const SegmentInfo> segments,
             size_t budget_bytes)
    : Catalog(std::move(directory), segments),
      budget_bytes_(budget_bytes),
      committed_segments_(segments.size()) {
    batches().push_back(std::make_shared<SummaryBatch>());
}

Draft::~Draft() = default;

void Draft::add_summary(const SummaryKey& key, Bytes summary) {
    filling().add(key, summary);
    if (filling().bytes() >= std::max(budget_bytes_, spilled_bytes_ / spilled_share) ||
        (on_saved_ && Clock::now() >= next_save_)) {
        const std::shared_ptr<SummaryBatch> full = batches().back();
        spill();
        await_spill();
        if (full.use_count() == 1) {
            full->clear();
            batches().back() = full;
        }
    }
}

void Draft::keep_saving(OnSaved on_saved) {
    await_spill();
    on_saved_ = std::move(on_saved);
    next_save_ = Clock::now() + save_interval_step * (segments().size() + 1);
}

void Draft::end_summaries() {
    keep_saving(nullptr);
    if (filling().bytes() >= spilled_bytes_min) {
        spill();
    }
}

std::vector<SegmentInfo> Draft::save() {
    if (filling().bytes() > 0) {
        spill();
    }
    await_spill();
    directory().sync();
    return list(segments().size());
}

std::vector<SegmentInfo> Draft::list(size_t count) {
    std::vector<SegmentInfo> infos;
    for (const auto& segment : std::span(segments()).first(count)) {
        infos.push_back(segment->info());
    }
    return infos;
}

void Draft::spill() {
    await_spill();
    const std::shared_ptr<SummaryBatch> full = batches().back();
    batches().push_back(std::make_shared<SummaryBatch>());
    spilled_bytes_ += full->bytes();
    next_save_ = Clock::now() + save_interval_step * (segments().size() + 2);
    spill_ = std::async([this, full, saved = list(segments().size())]() mutable {
        saved.push_back(SegmentWriter::write(directory(), full->sorted()));
        if (on_saved_) {
            directory().sync();
            on_saved_(saved);
        }
        return saved.back();
    });
}

void Draft::await_spill() {
    if (spill_.valid()) {
        segments().push_back(std::make_unique<Segment>(directory(), spill_.get()));
        batches().erase(batches().begin());
    }
}

// The segments from this one on go into the new one.
size_t Draft::first_merged(size_t new_bytes, bool sweeps) {
    if (sweeps || segments().size() - committed_segments_ >= merged_spills_min) {
        await_spill();
        return sweeps ? 0 : committed_segments_;
    }
    size_t first = segments().size();
    for (uint64_t newer_bytes = std::max<uint64_t>(new_bytes, 64 << 10); first > 0; --first) {
        const uint64_t bytes = segments()[first - 1]->info().seal.bytes;
        if (bytes > 2 * newer_bytes || bytes > merged_bytes_max) {
            break;
        }
        newer_bytes += bytes;
    }
    return segments().size() - first + 1 >= merged_segments_min ? first : segments().size();
}

void Draft::merge_summaries(size_t first, const Survivors* survivors, SegmentWriter& writer) {
    const std::vector<SegmentWriter::Item> fresh = filling().sorted();
    auto next_fresh = fresh.begin();
    std::vector<Segment::Walk> walks;
    for (const auto& segment : std::span(segments()).subspan(first)) {
        walks.emplace_back(*segment);
    }
    std::optional<SummaryKey> written;
    const auto offer = [&](const SegmentWriter::Item& item) {
        const SummaryKey& key = item.first;
        if (written != key && (survivors == nullptr || survivors->blocks.contains(key.pointer()))) {
            writer.put(item);
            written = key;
        }
    };
    std::erase_if(walks, [](const Segment::Walk& walk) { return walk.done(); });
    std::ranges::make_heap(walks, std::greater(), &Segment::Walk::key);
    while (!walks.empty()) {
        std::ranges::pop_heap(walks, std::greater(), &Segment::Walk::key);
        Segment::Walk& walk = walks.back();
        for (; next_fresh != fresh.end() && next_fresh->first <= walk.key(); ++next_fresh) {
            offer(*next_fresh);
        }
        offer({walk.key(), {walk.summary()}});
        walk.next();
        if (walk.done()) {
            walks.pop_back();
        } else {
            std::ranges::push_heap(walks, std::greater(), &Segment::Walk::key);
        }
    }
    std::for_each(next_fresh, fresh.end(), offer);
}

std::vector<SegmentInfo> Draft::finish(std::optional<std::string> chunks, std::string inventory,
                                       const Survivors* survivors) {
    // Unless it is to be merged, a running spill goes on beside this work.
    const size_t first = first_merged(filling().bytes() + inventory.size(), survivors != nullptr);
    const size_t end = segments().size();
    SegmentWriter writer(directory());
    merge_summaries(first, survivors, writer);
    if (!chunks && first < end) {
        chunks = record(Space::chunks);
    }
    SegmentWriter::Rest rest{std::move(chunks), std::move(inventory)};
    const auto offer_whole = [&](const Pair& block) {
        if (survivors == nullptr || survivors->blocks.contains({block.first, block.second})) {
            rest.wholes.add(block);
        }
    };
    const auto offer_rename = [&](const Pair& rename) {
        const auto [inode, step] = rename;
        if (survivors == nullptr) {
            rest.renames.add(rename);
        } else if (step < survivors->steps.size() && survivors->steps[step] != no_step) {
            rest.renames.add({inode, survivors->steps[step]});
        }
    };
    wholes_.drain(offer_whole);
    renames_.drain(offer_rename);
    for (const auto& segment : std::span(segments()).subspan(first)) {
        segment->for_each_pair(Space::wholes, offer_whole);
        segment->for_each_pair(Space::renames, offer_rename);
    }
    const SegmentInfo last = writer.finish(std::move(rest));
    std::vector<SegmentInfo> infos = list(first);
    if (spill_.valid()) {
        await_spill();
        infos.push_back(segments().back()->info());
    }
    infos.push_back(last);
    directory().sync();
    return infos;
}

}  // namespace backlog::btrfs
