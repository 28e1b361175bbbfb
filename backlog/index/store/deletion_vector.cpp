#include "index/store/deletion_vector.h"

#include <algorithm>

namespace backlog {

void DeletionVector::hide(Addresses starts, Serial floor) {
    if (starts.last != UINT64_MAX) {
        floors_.emplace(starts.last + 1, step_at(starts.last + 1)->second);
    }
    floors_[starts.first] = floor;
    floors_.erase(floors_.upper_bound(starts.first), floors_.upper_bound(starts.last));
    highest_ = std::max(highest_, floor);
}

size_t DeletionVector::filter_old(Serial serial, bl_record* records, size_t count) const {
    size_t kept = 0;
    for (size_t index = 0; index < count;) {
        const auto step = step_at(records[index].start);
        const auto next = std::next(step);
        do {
            if (serial >= step->second) {
                records[kept++] = records[index];
            }
            index++;
        } while (index < count && (next == floors_.end() || records[index].start < next->first));
    }
    return kept;
}

bool DeletionVector::hides_any(Addresses starts, Serial serial) const {
    return std::any_of(step_at(starts.first), floors_.upper_bound(starts.last),
                       [&](const auto& step) { return serial < step.second; });
}

size_t DeletionVector::range_count() const {
    return std::count_if(floors_.begin(), floors_.end(),
                         [](const auto& step) { return step.second != Serial::none; });
}

void DeletionVector::encode(Encoder& out) const {
    out.put(floors_.size());
    uint64_t previous = 0;
    for (const auto& [address, floor] : floors_) {
        out.put(address - previous, floor);
        previous = address;
    }
}

DeletionVector DeletionVector::decode(Decoder& in) {
    DeletionVector vector;
    uint64_t address = 0;
    for (size_t count = in.get_count(); count > 0; count--) {
        const uint64_t gap = in.get();
        in.require(!__builtin_add_overflow(address, gap, &address),
                   "its deletion vector runs past the last address");
        const auto floor = in.get<Serial>();
        vector.floors_[address] = floor;
        vector.highest_ = std::max(vector.highest_, floor);
    }
    return vector;
}

}  // namespace backlog
