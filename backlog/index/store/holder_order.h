// Numbers the holders so that inheritance becomes arithmetic.
//
// The order is depth-first: each version of a line, then its clones, and the head last. An update
// at some checkpoint of a line reaches that line's later versions and all their descendants, and in
// this order those are one span of ids. So finding a reference's holders is a sweep over its own
// records, whatever the number of snapshots or the depth of the clones.
#pragma once

#include <backlog/backlog.h>

#include <span>
#include <unordered_map>
#include <vector>

#include "index/store/lines.h"
#include "index/store/reference_records.h"

namespace backlog {

class HolderOrder {
public:
    // A snapshot, a zombie or a head.
    struct Point {
        Checkpoint version;
        uint32_t first_holder;  // Its own id, or for a zombie that of its first descendant.
    };

    struct LinePoints {
        std::span<const Point> points;
        uint32_t end_holder = 0;  // One past the line's last descendant.

        // The first point that an update at `checkpoint` reaches, or null.
        [[nodiscard]] const Point* first_reached(uint64_t checkpoint) const {
            if (checkpoint == 0 || points.empty() || raw(points.back().version) < checkpoint) {
                return nullptr;
            }
            const Point* point = points.data();
            for (size_t count = points.size(); count > 1; count -= count / 2) {
                point += raw(point[count / 2 - 1].version) < checkpoint ? count / 2 : 0;
            }
            return point;
        }
    };

    explicit HolderOrder(const Lines& lines);
    HolderOrder(const HolderOrder&) = delete;
    HolderOrder& operator=(const HolderOrder&) = delete;

    [[nodiscard]] std::span<const backlog_holder> holders() const { return holders_; }

    // Empty for a line that is no longer in the tree.
    [[nodiscard]] LinePoints line(LineNumber number) const {
        const auto found = lines_.find(number);
        return found == lines_.end() ? LinePoints{} : found->second;
    }

private:
    std::vector<backlog_holder> holders_;
    std::vector<Point> points_;
    std::unordered_map<LineNumber, LinePoints> lines_;
};

// Sums one reference's records over the holders.
class HolderSweep {
public:
    // The holders whose sum is positive. Valid until the next call.
    std::span<const backlog_holder_span> holders(const HolderOrder& order,
                                                 ReferenceRecords records);

    // Whether the records sum to zero for every holder, so that dropping them all changes nothing.
    bool cancels(const HolderOrder& order, ReferenceRecords records);

private:
    struct Step {
        uint32_t holder;
        int32_t change;
    };

    template <typename Visit>
    void sweep(const HolderOrder& order, ReferenceRecords records, Visit visit);

    std::vector<Step> steps_;
    std::vector<backlog_holder_span> spans_;
};

}  // namespace backlog
