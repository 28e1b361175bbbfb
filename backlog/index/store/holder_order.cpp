#include "index/store/holder_order.h"

#include <algorithm>

#include "base/spans.h"

namespace backlog {

// Ancestry can be thousands of lines deep, so there is no recursion: a child's number is higher
// than its parent's, which lets one pass downwards size the subtrees and one upwards place them.
HolderOrder::HolderOrder(const Lines& lines) : holders_(lines.holder_count()) {
    std::unordered_map<LineNumber, uint32_t> sizes;
    size_t point_count = 0;
    for (auto entry = lines.all().rbegin(); entry != lines.all().rend(); ++entry) {
        const auto& [number, line] = *entry;
        const uint32_t size = sizes[number] += uint32_t(line.snapshots + (line.has_head ? 1 : 0));
        sizes[line.parent] += size;
        point_count += line.versions.size() + 1;
    }
    points_.reserve(point_count);

    std::unordered_map<LineNumber, uint32_t> starts;
    uint32_t next_root = 0;
    for (const auto& [number, line] : lines.all()) {
        const bool is_root = line.parent == LineNumber::none;
        uint32_t next = is_root ? next_root : starts.at(number);
        const size_t first_point = points_.size();
        for (const auto& [checkpoint, version] : line.versions) {
            points_.push_back({checkpoint, next});
            if (version.is_snapshot) {
                holders_[next++] = {{raw(line.id)}, {raw(checkpoint)}};
            }
            for (const LineNumber clone : version.clones) {
                starts[clone] = next;
                next += sizes.at(clone);
            }
        }
        if (line.has_head) {
            points_.push_back({Checkpoint::head, next});
            holders_[next++] = {{raw(line.id)}, {BACKLOG_HEAD}};
        }
        lines_[number] = {std::span(points_).subspan(first_point), next};
        next_root = is_root ? next : next_root;
    }
}

// Calls visit(first, end, sum) for each span of holders with one sum, in order.
template <typename Visit>
void HolderSweep::sweep(const HolderOrder& order, ReferenceRecords records, Visit visit) {
    steps_.clear();
    for (size_t index = 0; index < records.size(); index++) {
        const bl_record& record = records[index];
        const HolderOrder::LinePoints line = order.line(LineNumber{record.line});
        int32_t open = 0;
        if (const auto* gained = line.first_reached(record.from)) {
            steps_.push_back({gained->first_holder, +1});
            open++;
        }
        if (const auto* lost = line.first_reached(record.to)) {
            steps_.push_back({lost->first_holder, -1});
            open--;
        }
        if (open != 0) {
            steps_.push_back({line.end_holder, -open});
        }
    }
    std::sort(steps_.begin(), steps_.end(), [](Step a, Step b) { return a.holder < b.holder; });
    int64_t sum = 0;
    for (size_t index = 0; index + 1 < steps_.size(); index++) {
        sum += steps_[index].change;
        if (steps_[index].holder != steps_[index + 1].holder) {
            visit(steps_[index].holder, steps_[index + 1].holder, sum);
        }
    }
}

std::span<const backlog_holder_span> HolderSweep::holders(const HolderOrder& order,
                                                          ReferenceRecords records) {
    spans_.clear();
    sweep(order, records, [&](uint32_t first, uint32_t end, int64_t sum) {
        if (sum > 0) {
            append_span(spans_, {first, end});
        }
    });
    return spans_;
}

bool HolderSweep::cancels(const HolderOrder& order, ReferenceRecords records) {
    bool all_zero = true;
    sweep(order, records, [&](uint32_t, uint32_t, int64_t sum) { all_zero &= sum == 0; });
    return all_zero;
}

}  // namespace backlog
