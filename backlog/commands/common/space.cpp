// Helpers of the commands about space.
#include "commands/common/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <numeric>

#include "commands/common/output.h"
#include "support/numbers.h"

namespace backlog::commands {

std::vector<uint32_t> holders_by_id(const backlog_btrfs* volume) {
    std::vector<uint32_t> holders(backlog_btrfs_subvolume_count(volume));
    std::iota(holders.begin(), holders.end(), 0);
    std::ranges::sort(holders, {}, [&](uint32_t holder) {
        return backlog_btrfs_subvolume_of(volume, holder)->id;
    });
    return holders;
}

std::vector<uint32_t> subvolumes_at(backlog_btrfs* volume, const std::string& path) {
    std::vector<uint32_t> holders = holders_by_id(volume);
    std::vector<uint8_t> marks(holders.size());
    check(backlog_btrfs_mark_subvolumes(volume, path.c_str(), marks.data()));
    std::erase_if(holders, [&](uint32_t holder) { return marks[holder] == 0; });
    return holders;
}

Planned<backlog_sharing> measure_paths(backlog_btrfs* volume, const std::vector<std::string>& paths,
                                       uint32_t flags, backlog_btrfs_compression* compression) {
    return planned<backlog_sharing>(backlog_btrfs_measure_sharing, volume, c_strings(paths).data(),
                                    paths.size(), flags, compression);
}

int64_t time_of(const Arguments& arguments, std::string_view option) {
    const auto parse = [&](std::string_view age) {
        const int64_t now = std::time(nullptr);
        const int64_t then = support::parse_age(age, now);
        if (then > now) {
            notice(fmt::format("{} {} is in the future, so every snapshot is older", option, age));
        }
        return std::max<int64_t>(then, 1);
    };
    return arguments.parsed(option, parse).value_or(0);
}

backlog_btrfs_cut cut_of(const Arguments& arguments) {
    // By backlog_btrfs_sort.
    constexpr std::array<std::string_view, 8> fields{
        "size", "raw_size", "exclusive", "snapshots_only", "share", "path", "added", "removed"};
    const auto* field = std::ranges::find(fields, arguments.value("--sort").value_or(""));
    return {
        .sort = static_cast<backlog_btrfs_sort>(field != fields.end() ? field - fields.begin() : 0),
        .depth_max = arguments.number("--depth").value_or(UINT64_MAX),
        .limit = Limit(arguments).most()};
}

Limit::Limit(const Arguments& arguments, bool ranks_sizes)
    : format_(arguments.format()),
      is_by_size_(ranks_sizes &&
                  (!arguments.options.contains("--sort") || arguments.value("--sort") != "path")) {
    // Each row is a series to Prometheus, and those cost.
    const bool is_short = format_ == Format::table || format_ == Format::prometheus;
    const uint64_t asked = arguments.number("--limit").value_or(is_short ? 30 : 0);
    most_ = asked == 0 ? SIZE_MAX : asked;
}

void Limit::remark_on_rest() const {
    if (left_out_ > 0 && format_ != Format::prometheus) {
        remark(format_, fmt::format("{} more{}: --limit 0 shows all.", left_out_,
                                    is_by_size_ ? ", none larger" : ""));
    }
}

}  // namespace backlog::commands
