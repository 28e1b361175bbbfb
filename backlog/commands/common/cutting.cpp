// Goes down the layers, adding each one's header, as far as the volume has all of the next.
#include "commands/common/cutting.h"

#include <fmt/core.h>

#include "commands/common/devices.h"

namespace backlog::commands {
namespace {

constexpr uint64_t mebibyte = 1 << 20;

std::string_view kind_of(const backlog_btrfs_layer& layer) {
    return layer.kind != nullptr ? layer.kind : "";
}

// Tools disagree on what M means.
std::string spell_length(uint64_t bytes) {
    return bytes % mebibyte == 0 ? fmt::format("{} MiB ({} bytes)", bytes / mebibyte, bytes)
                                 : fmt::format("{} bytes", bytes);
}

}  // namespace

std::string exact_size(uint64_t bytes) {
    return bytes % mebibyte == 0 ? fmt::format("{}M", bytes / mebibyte)
                                 : fmt::format("{} bytes", bytes);
}

std::vector<Cut> find_cuts(const backlog_btrfs_device& device, uint64_t size) {
    constexpr uint64_t sector_bytes_max = 4096;  // A loop device leaves out a file's last bytes.
    const auto layers = layers_of(device);
    std::vector<Cut> cuts;
    // What the volume has of the layer that is next.
    backlog_range window{layers.empty() ? 0 : layers[0].offset, device.real_length};
    for (size_t at = 0; at < layers.size(); ++at) {
        const backlog_btrfs_layer& layer = layers[at];
        const std::string_view kind = kind_of(layer);
        if (kind == "loop") {
            window.start += layer.start;
        } else if (window.start > 0 || window.length + sector_bytes_max <= layer.length) {
            cuts.push_back({&layer, size, window.start});
            break;
        } else if (kind == "LUKS" && at + 1 < layers.size() &&
                   layers[at + 1].length >= layer.length) {
            cuts.push_back({&layer, size});
            // Its data runs to the end of what it lies on, or else this is on the safe side.
            size += layers[at + 1].length - layer.length;
            window.length = layers[at + 1].length;
        } else {
            if (!kind.empty() || layer.name[0] == '/') {
                cuts.push_back({&layer, size});
            }
            break;
        }
    }
    return cuts;
}

std::string describe_cuts(const std::vector<Cut>& cuts) {
    std::string text;
    for (const auto& [layer, size, start] : cuts) {
        const std::string_view kind = kind_of(*layer);
        text += text.empty() ? "" : ", and then ";
        text +=
            start ? fmt::format("the part of {} that begins at byte {} to a length of {}",
                                layer->name, *start, spell_length(size))
                  : fmt::format("{}{} to a length of {}", layer->name,
                                kind.empty() ? "" : fmt::format(" ({})", kind), spell_length(size));
    }
    const std::string_view last = kind_of(*cuts.back().layer);
    return fmt::format("cut {}, and no less.{}", text,
                       cuts.back().start ? " Other data may follow that part."
                       : last.empty() || last == "partition"
                           ? ""
                           : " Use its own tool, and leave what lies below it as it is. `lsblk -o "
                             "NAME,KNAME` gives its other name.");
}

}  // namespace backlog::commands
