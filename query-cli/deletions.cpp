// Nothing here runs a command: the user reads each one first.
#include "query-cli/deletions.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <filesystem>

#include "query-cli/output/folding.h"
#include "query-cli/output/streams.h"

namespace backlog::cli {
namespace {

std::string shell_word(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char byte) {
            return std::isalnum(byte) != 0 ||
                   std::string_view("/._-@").find(byte) != std::string_view::npos;
        })) {
        return std::string(text);
    }
    std::string word = "'";
    for (const char byte : text) {
        word += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
    }
    return word + "'";
}

// " 3 4" for FOLDER/3/snapshot and FOLDER/4/snapshot, if FOLDER's name ends in "snapshots".
// Empty unless all are so, in one folder: each of snapper's configurations counts for itself.
std::string snapper_numbers(const backlog_btrfs* volume, std::span<const uint32_t> holders) {
    std::string numbers;
    std::filesystem::path folder;
    for (const uint32_t holder : holders) {
        const std::filesystem::path path = backlog_btrfs_subvolume_of(volume, holder)->path;
        const std::string number = path.parent_path().filename();
        const std::filesystem::path here = path.parent_path().parent_path();
        if (path.filename() != "snapshot" || !here.native().ends_with("snapshots") ||
            number.find_first_not_of("0123456789") != std::string::npos ||
            (!numbers.empty() && here != folder)) {
            return "";
        }
        folder = here;
        numbers += ' ' + number;
    }
    return numbers;
}

}  // namespace

std::string_view why_spared(uint32_t reasons) {
    static constexpr std::array<std::pair<uint32_t, std::string_view>, 6> phrases{{
        {BACKLOG_BTRFS_SPARED_WRITABLE, "writable"},
        {BACKLOG_BTRFS_SPARED_DEFAULT, "the default subvolume"},
        {BACKLOG_BTRFS_SPARED_MOUNTED, "mounted"},
        {BACKLOG_BTRFS_SPARED_RECEIVED, "the newest received"},
        {BACKLOG_BTRFS_SPARED_ORIGINAL, "not a snapshot"},
        {BACKLOG_BTRFS_SPARED_PARENT, "has subvolumes in it"},
    }};
    for (const auto& [flag, phrase] : phrases) {
        if ((reasons & flag) != 0) {
            return phrase;
        }
    }
    return "";
}

Deletions::Deletions(backlog_btrfs* volume)
    : volume_(volume),
      list_(planned<backlog_btrfs_candidates, FreeBtrfs>(backlog_btrfs_list_candidates, volume)) {}

void Deletions::warn_if_unconfirmed() const {
    if (list_->mount_point == nullptr) {
        notice(
            "this cannot tell which subvolumes are in use, or whose ids have been reused; run "
            "this on the mount point before deleting any, and without --no-refresh");
    }
}

std::string Deletions::command(uint32_t holder) const {
    return fmt::format(
        "btrfs subvolume delete --subvolid {} {}", backlog_btrfs_subvolume_of(volume_, holder)->id,
        list_->mount_point != nullptr ? shell_word(list_->mount_point) : "\"$MOUNT_POINT\"");
}

void Deletions::print_commands(std::span<const uint32_t> holders) const {
    start_paragraph();
    for (const uint32_t holder : holders) {
        print_line(command(holder));
    }
    if (const std::string numbers = snapper_numbers(volume_, holders); !numbers.empty()) {
        remark(Format::table,
               fmt::format("These look like snapper's. To keep its records right, use 'snapper "
                           "-c CONFIG delete{}' in their place, with the CONFIG that has them.",
                           numbers));
    }
}

void Deletions::remark_on_spared(Format format) const {
    std::string list;
    for (const uint32_t holder : holders_by_id(volume_)) {
        if (spared(holder) != 0 && (spared(holder) & BACKLOG_BTRFS_SPARED_WRITABLE) == 0) {
            list += fmt::format("{}{} ({})", list.empty() ? "" : ", ",
                                subvolume_name(*backlog_btrfs_subvolume_of(volume_, holder)),
                                why_spared(spared(holder)));
        }
    }
    if (!list.empty()) {
        remark(format, fmt::format("Spared: {}.", list));
    }
}

}  // namespace backlog::cli
