// Searches upwards from what the bytes alone need, since success is not quite monotonic in size.
#include "btrfs/jobs/shrink/estimate.h"

namespace backlog::btrfs::shrink {

Estimate::Estimate(const Model& model, const DeviceItem& device, std::function<void()> tick)
    : model_(model), wasteful_(model), device_(device), tick_(std::move(tick)) {
    wasteful_.forget_size_classes();
    for (const Group& group : model.groups()) {
        last_end_ = std::max(last_end_, end_on(group.chunk, device.id));
    }
}

uint64_t Estimate::margin(uint64_t size) const {
    if (size >= last_end_) {
        return 0;
    }
    ChunkAllocator shrunk = model_.allocator();
    shrunk.set_size(device_.id, size);
    uint64_t moved = 0;
    for (const size_t number : model_.beyond({device_.id, size})) {
        const Group& group = model_.groups()[number];
        moved += group.used / group.chunk.data_cells();
    }
    return (shrunk.stripe_bytes_max(model_.type_of(Kind::data)) / 2 + moved / 200) / mib * mib;
}

bool Estimate::reaches(const Model& model, uint64_t size) const {
    tick_();
    return !find_route(model, {device_.id, size}).failure;
}

bool Estimate::is_safe(uint64_t size) const {
    return reaches(model_, excess(size, margin(size))) && reaches(wasteful_, size) &&
           reaches(model_, size);
}

uint64_t Estimate::lower_bound() const {
    uint64_t raw_bytes = 0;
    for (const Group& group : model_.groups()) {
        raw_bytes += group.closed ? 0 : group.used * group.chunk.copies();
    }
    return excess(raw_bytes, excess(model_.allocator().total_bytes(), device_.total_bytes));
}

uint64_t Estimate::smallest() const {
    const uint64_t floor = std::min(device_bytes_min, device_.total_bytes);
    const uint64_t ceiling = std::clamp(round_up(last_end_, mib), floor, device_.total_bytes);
    uint64_t high = std::clamp(round_up(lower_bound(), mib), floor, ceiling);
    uint64_t low = high;
    const uint64_t precision = round_up(margin(high) / 8 + 1, mib);
    for (uint64_t step = 2 * precision; high < ceiling && !is_safe(high); step += step / 8) {
        low = high;
        high = std::min(round_up(high + step, mib), ceiling);
    }
    while (high - low > std::max(precision, 2 * mib)) {
        const uint64_t middle = round_up(low + (high - low) / 2, mib);
        (is_safe(middle) ? high : low) = middle;
    }
    return high;
}

size_t Estimate::devices_min() const {
    size_t most = 1;
    for (const Group& group : model_.groups()) {
        most = std::max(most, profile_of(group.chunk.type).devices_min);
    }
    return most;
}

bool Estimate::is_removable() const {
    if (model_.allocator().count_others(device_.id) < devices_min()) {
        return false;
    }
    Model tighter = model_;
    tighter.allocator().withhold_from_others(device_.id, margin(0));
    return reaches(tighter, 0) && reaches(wasteful_, 0) && reaches(model_, 0);
}

std::vector<Stage> find_stages(const Model& model, const DeviceItem& device,
                               const std::function<void()>& tick) {
    std::vector<Stage> stages;
    for (Stage next{model, device}; stages.size() < stages_max;) {
        const Estimate estimate(next.model, next.device, tick);
        next.smallest = estimate.smallest();
        next.margin = estimate.margin(next.smallest);
        const bool is_oversized =
            3 * next.model.allocator().total_bytes() <= model.allocator().total_bytes();
        const uint64_t gain_min =
            std::max(next.margin, next.device.total_bytes / (is_oversized ? 12 : 3));
        if (!stages.empty() && next.smallest + gain_min >= next.device.total_bytes) {
            break;
        }
        const Stage& last = stages.emplace_back(next);
        const Goal goal{device.id, last.smallest};
        next.model = follow(last.model, find_route(last.model, goal), goal);
        next.device.total_bytes = goal.size;
    }
    return stages;
}

}  // namespace backlog::btrfs::shrink
