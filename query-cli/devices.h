// A volume's devices, copied out of the library.
#pragma once

#include <backlog/btrfs_damage.h>
#include <backlog/backlog.hpp>

#include <fmt/core.h>
#include <deque>
#include <string>
#include <vector>

namespace backlog::cli {

struct DeviceList {
    explicit DeviceList(backlog_btrfs* volume) {
        auto visit = [&](const backlog_btrfs_device* device) {
            all.push_back(*device);
            if (device->path != nullptr) {
                all.back().path = paths.emplace_back(device->path).c_str();
            }
        };
        Callback callback(visit);
        callback.finish(backlog_btrfs_devices(volume, decltype(callback)::call, &callback));
    }

    std::deque<std::string> paths;
    std::vector<backlog_btrfs_device> all;
};

// "1 (/dev/sda), 2", where the second is not at hand.
inline std::string list_devices(std::span<const backlog_btrfs_device> devices) {
    std::string text;
    for (const backlog_btrfs_device& device : devices) {
        text += fmt::format("{}{}", text.empty() ? "" : ", ", device.id);
        text += device.path != nullptr ? fmt::format(" ({})", device.path) : "";
    }
    return text;
}

}  // namespace backlog::cli
