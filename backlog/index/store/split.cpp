#include "index/store/split.h"

#include <algorithm>

namespace backlog {
namespace {

// A cut may miss its place by this fraction of a piece, which spares most of the search.
constexpr uint64_t tolerance_divisor = 64;

uint64_t groups_before(std::span<const std::unique_ptr<RunReader>> runs, uint64_t address) {
    uint64_t groups = 0;
    for (const auto& run : runs) {
        for (const bl_table table : {BL_TABLE_FROM, BL_TABLE_TO, BL_TABLE_COMBINED}) {
            groups += run->checked(bl_groups_before(run->core(), table, address));
        }
    }
    return groups;
}

}  // namespace

std::vector<Addresses> split_evenly(std::span<const std::unique_ptr<RunReader>> runs,
                                    Addresses range, uint64_t pieces_max, uint64_t records_min) {
    std::vector<Addresses> pieces{range};
    if (pieces_max < 2) {
        return pieces;
    }
    const uint64_t skipped = groups_before(runs, range.first);
    const uint64_t groups = std::max(skipped, groups_before(runs, range.last)) - skipped;
    const uint64_t count = std::min({pieces_max, groups, groups * BL_GROUP_RECORDS / records_min});
    for (uint64_t cut = 1; cut < count && pieces.back().first < range.last; cut++) {
        const uint64_t wanted = skipped + groups * cut / count;
        const uint64_t tolerance = groups / count / tolerance_divisor;
        // The piece ends in [low, high].
        uint64_t low = pieces.back().first;
        for (uint64_t high = range.last - 1; low < high;) {
            const uint64_t middle = low + (high - low) / 2;
            const uint64_t found = groups_before(runs, middle);
            if (found < wanted) {
                low = middle + 1;
            } else if (found > wanted + tolerance) {
                high = middle;
            } else {
                low = high = middle;
            }
        }
        pieces.back().last = low;
        pieces.push_back({low + 1, range.last});
    }
    return pieces;
}

}  // namespace backlog
