// A volume's devices, copied out of the library.
#pragma once

#include <backlog/btrfs_damage.h>
#include <backlog/backlog.hpp>

#include <deque>
#include <string>
#include <vector>

namespace backlog::cli {

struct MemberList {
    explicit MemberList(backlog_btrfs* volume) {
        auto visit = [&](const backlog_btrfs_member* member) {
            all.push_back(*member);
            if (member->path != nullptr) {
                all.back().path = paths.emplace_back(member->path).c_str();
            }
        };
        Callback callback(visit);
        callback.finish(backlog_btrfs_members(volume, decltype(callback)::call, &callback));
    }

    std::deque<std::string> paths;
    std::vector<backlog_btrfs_member> all;
};

}  // namespace backlog::cli
