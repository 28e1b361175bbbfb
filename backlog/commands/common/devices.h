// A volume's devices, copied out of the library.
#pragma once

#include <backlog/btrfs_damage.h>
#include <backlog/backlog.hpp>

#include <fmt/core.h>
#include <algorithm>
#include <deque>
#include <string>
#include <vector>

namespace backlog::commands {

inline std::span<const backlog_btrfs_layer> layers_of(const backlog_btrfs_device& device) {
    return {device.layers, device.layer_count};
}

// The first layer below which the device's place is not known, or null.
inline const backlog_btrfs_layer* find_mapping(const backlog_btrfs_device& device) {
    const auto layers = layers_of(device);
    const auto below =
        std::ranges::find(layers, BACKLOG_BTRFS_UNKNOWN_OFFSET, &backlog_btrfs_layer::offset);
    return below != layers.end() ? &below[-1] : nullptr;
}

struct DeviceList {
    explicit DeviceList(backlog_btrfs* volume) {
        auto visit = [&](const backlog_btrfs_device* device) {
            const auto keep = [&](const char* text) {
                return text != nullptr ? texts.emplace_back(text).c_str() : nullptr;
            };
            auto& own = layers.emplace_back(device->layers, device->layers + device->layer_count);
            for (backlog_btrfs_layer& layer : own) {
                layer.name = keep(layer.name);
                layer.kind = keep(layer.kind);
            }
            all.push_back(*device);
            all.back().path = keep(device->path);
            all.back().layers = own.data();
        };
        Callback callback(visit);
        callback.finish(backlog_btrfs_devices(volume, decltype(callback)::call, &callback));
    }

    std::deque<std::string> texts;
    std::deque<std::vector<backlog_btrfs_layer>> layers;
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

}  // namespace backlog::commands
