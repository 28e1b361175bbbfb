// Folds sets of holders.
#include "commands/rows/folding.h"

#include <fmt/core.h>
#include <backlog/btrfs.hpp>

#include <algorithm>

namespace backlog::commands {
namespace {

constexpr size_t listed_max = 3;

// As much of a set as a description needs.
struct Sketch {
    std::vector<uint32_t> first;  // Up to `listed_max` ids.
    uint32_t last = 0;
    size_t count = 0;

    // Takes the next members, which are id_at(0) to id_at(size - 1).
    template <typename IdAt>
    void extend(size_t size, IdAt id_at) {
        for (size_t at = 0; at < size && first.size() < listed_max; ++at) {
            first.push_back(id_at(at));
        }
        last = size != 0 ? id_at(size - 1) : last;
        count += size;
    }
};

// The members of `spans` that are among the ascending `ids`.
Sketch sketch_among(const std::vector<uint32_t>& ids, Spans spans) {
    Sketch sketch;
    auto begin = ids.begin();
    for (const backlog_holder_span& span : spans) {
        begin = std::lower_bound(begin, ids.end(), span.first);
        const auto end = std::lower_bound(begin, ids.end(), span.end);
        sketch.extend(end - begin, [&](size_t at) { return begin[static_cast<ptrdiff_t>(at)]; });
    }
    return sketch;
}

void append_item(std::string& list, std::string_view item) {
    list += list.empty() ? "" : ", ";
    list += item;
}

}  // namespace

std::string_view subvolume_name(const backlog_btrfs_subvolume& subvolume) {
    return subvolume.path[0] != '\0' ? subvolume.path : "(top level)";
}

SubvolumeFolder::SubvolumeFolder(const backlog_btrfs* volume) : subvolumes_(subvolumes(volume)) {
    for (const backlog_btrfs_subvolume* subvolume : subvolumes_) {
        (is_snapshot(*subvolume) ? snapshots_ : others_).push_back(subvolume->holder);
    }
}

std::string SubvolumeFolder::describe(Spans spans) const {
    const auto name = [&](uint32_t holder) { return subvolume_name(*subvolumes_[holder]); };
    std::string text;
    const Sketch others = sketch_among(others_, spans);
    for (const uint32_t holder : others.first) {
        append_item(text, name(holder));
    }
    if (others.count > listed_max) {
        append_item(text, fmt::format("{} more", others.count - listed_max));
    }
    const Sketch snapshots = sketch_among(snapshots_, spans);
    if (snapshots.count > 2) {
        append_item(text, fmt::format("{} snapshots ({} ... {})", snapshots.count,
                                      name(snapshots.first.front()), name(snapshots.last)));
        return text;
    }
    for (const uint32_t holder : snapshots.first) {
        append_item(text, name(holder));
    }
    return text;
}

std::string describe_holders(std::span<const backlog_holder> holders, Spans spans) {
    const auto name = [&](uint32_t id) {
        const auto [line, version] = holders[id];
        return version.number == BACKLOG_HEAD ? fmt::format("{}@head", line.id)
                                              : fmt::format("{}@{}", line.id, version.number);
    };
    Sketch sketch;
    for (const backlog_holder_span& span : spans) {
        sketch.extend(span.end - span.first,
                      [&](size_t at) { return span.first + static_cast<uint32_t>(at); });
    }
    std::string text;
    for (const uint32_t id : sketch.first) {
        append_item(text, name(id));
    }
    if (sketch.count == listed_max + 1) {
        append_item(text, name(sketch.last));
    } else if (sketch.count > listed_max) {
        text += fmt::format(" ... {} ({} in all)", name(sketch.last), sketch.count);
    }
    return text;
}

}  // namespace backlog::commands
