// Finds what one line of a log says about damage, wherever in the line the message begins.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace backlog::commands {

struct Message {
    enum class Kind : uint8_t {
        logical,      // An address.
        scrubbed,     // An address that may stand for its stripe.
        span,         // A first address, and an end.
        row_sectors,  // A full stripe of RAID5 or RAID6, a data stripe in it, and a list of
                      // sectors.
        file,         // A subvolume, an inode and an offset.
        relocated,    // An offset into the block group that is being relocated.
        on_devid,     // An offset into a device, and its devid.
        on_member,    // An offset into `device`, which is one of the volume's.
        on_disk,      // An offset into `device`, which may lie below the volume's.
        unplaced,     // It is about damage, but is cut short or says no more.

        relocating,  // The start of the block group that a balance has come to.
        identity,    // `device` has the file system whose uuid is `text`.
        label,       // The same, by its label.
        suppressed,  // The kernel or the journal left messages out.
        boot,        // Names of devices begin anew.
        other        // Something else from btrfs.
    };

    Kind kind = Kind::other;
    std::array<uint64_t, 3> numbers{};
    std::string volume;  // The device that btrfs calls the volume by. Empty if the line has none.
    std::string device;
    std::string text;  // The sectors, the uuid, the label, or the path that scrub found.

    bool is_repaired = false;  // btrfs has mended it from another copy.

    // What scrub says of the address, by which the volume can be known.
    std::optional<uint64_t> physical;
    std::optional<std::array<uint64_t, 3>> file;

    auto operator<=>(const Message&) const = default;
};

// `line` is trimmed, and has single spaces. Gives nothing unless it is from btrfs or about damage.
std::optional<Message> find_message(std::string_view line);

}  // namespace backlog::commands
