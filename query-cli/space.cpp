// Helpers of the commands about space.
#include "query-cli/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace backlog::cli {

std::vector<uint32_t> holders_by_id(const backlog_btrfs* volume) {
    std::vector<uint32_t> holders(backlog_btrfs_subvolume_count(volume));
    std::iota(holders.begin(), holders.end(), 0);
    std::ranges::sort(holders, {}, [&](uint32_t holder) {
        return backlog_btrfs_subvolume_of(volume, holder)->id;
    });
    return holders;
}

Planned<backlog_sharing> measure_paths(backlog_btrfs* volume, const std::vector<std::string>& paths,
                                       uint32_t flags) {
    return planned<backlog_sharing>(backlog_btrfs_measure_sharing, volume, c_strings(paths).data(),
                                    paths.size(), flags);
}

Limit::Limit(const Arguments& arguments) : format_(arguments.format()) {
    const uint64_t asked = arguments.number("--limit").value_or(format_ == Format::table ? 30 : 0);
    most_ = asked == 0 ? SIZE_MAX : asked;
}

void Limit::remark_on_rest() const {
    if (left_out_ > 0) {
        remark(format_, fmt::format("{} more, none larger: --limit 0 shows all.", left_out_));
    }
}

}  // namespace backlog::cli
