// Describes a set of holders in a few words, for a table's cell.
//
// The cost follows the set's spans, never the number of holders in them.
#pragma once

#include <backlog/btrfs.h>

#include <span>
#include <string>
#include <vector>

namespace backlog::commands {

using Spans = std::span<const backlog_holder_span>;

// Its path, or "(top level)".
std::string_view subvolume_name(const backlog_btrfs_subvolume& subvolume);

class SubvolumeFolder {
public:
    explicit SubvolumeFolder(const backlog_btrfs* volume);

    // Snapshots last: "home, 198 snapshots (snapshots/1 ... snapshots/200)".
    [[nodiscard]] std::string describe(Spans spans) const;

private:
    std::vector<const backlog_btrfs_subvolume*> subvolumes_;  // By holder id.
    std::vector<uint32_t> snapshots_;                         // Holder ids, ascending.
    std::vector<uint32_t> others_;
};

// For an index of any other host, as LINE@VERSION: "0@3, 0@7 ... 2@head (41 in all)".
std::string describe_holders(std::span<const backlog_holder> holders, Spans spans);

}  // namespace backlog::commands
