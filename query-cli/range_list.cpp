// Reads ranges, and picks addresses out of kernel messages.
#include "query-cli/range_list.h"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <unordered_set>

#include "support/numbers.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

constexpr size_t none = std::string_view::npos;

// What stands before a logical address in the messages of scrub, reads and the tree checker.
constexpr std::array<std::string_view, 9> address_labels{
    "logical ",       "logical=",  " block=",     "tree block ", "verify failed on ",
    "fsid on block ", ", bytenr=", " ino 0 off ", " want "};

// Scrub checks this much at a time. From Linux 6.4 its messages give the start of that stripe in
// place of the bad sector. Later kernels give the sector again, in the same words.
constexpr uint64_t scrub_stripe_bytes = 64 << 10;

bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

// Whether the line begins as dmesg, journalctl and syslog begin theirs.
bool has_log_prefix(std::string_view line) {
    const bool stamped = line.starts_with('[') && line.find("] ") != none;
    const bool levelled = line.starts_with('<') && line.find(">[") != none;
    return stamped || levelled || line.starts_with("-- ") || line.find(" kernel:") != none;
}

// The digits of the first labelled address. A file's name in the message cannot supply one.
std::optional<std::string_view> logged_address(std::string_view line) {
    line = line.substr(0, line.find("(path:"));
    for (const std::string_view label : address_labels) {
        // Other messages want a checksum or a level.
        if (label == " want " && line.find("bad tree block start") == none) {
            continue;
        }
        for (size_t at = line.find(label); at != none; at = line.find(label, at + 1)) {
            const std::string_view rest = line.substr(at + label.size());
            if (!rest.empty() && is_digit(rest.front())) {
                return rest.substr(0, rest.find_first_of(" \t,:;)"));
            }
        }
    }
    return std::nullopt;
}

// "sda2" in "BTRFS error (device sda2 state EA): ...".
std::string_view logged_device(std::string_view line) {
    constexpr std::string_view label = "(device ";
    const size_t at = line.find(label);
    const std::string_view rest = at == none ? "" : line.substr(at + label.size());
    return rest.substr(0, rest.find_first_of(" :)"));
}

class ListParser {
public:
    void take(std::string_view raw_line) {
        const std::string_view line = with_plain_spaces(raw_line);
        const std::string_view content = support::without_comment(line);
        if (content.empty()) {
            return;
        }
        const bool prefixed = has_log_prefix(content);
        const bool from_btrfs = content.find("BTRFS") != none || content.find("btrfs") != none;
        const auto address = from_btrfs || !prefixed ? logged_address(content) : std::nullopt;
        // dmesg indents the further lines of a long message.
        const bool continues = in_log_ && raw_line.starts_with(' ') && !is_digit(line.front());
        in_log_ = prefixed || from_btrfs || address || continues;
        if (address) {
            add_logged(*address, line);
        } else if (from_btrfs && line.find(" ino ") != none) {
            ++list.inode_messages;
        } else if (!in_log_) {
            add(parse_placed_range(content));
        }
    }

    RangeList list;

private:
    // Trimmed, and with one space between words: a log from a web page may have other blanks.
    std::string_view with_plain_spaces(std::string_view line) {
        support::split_words(line, words_);
        spaced_.clear();
        for (const std::string_view word : words_) {
            spaced_.append(spaced_.empty() ? "" : " ").append(word);
        }
        return spaced_;
    }

    void add_logged(std::string_view address, std::string_view line) {
        backlog_btrfs_range range = parse_placed_range(address);
        const bool from_scrub = line.substr(0, line.find("(path:")).find(" at logical ") != none;
        const bool stripe = from_scrub && range.start % scrub_stripe_bytes == 0;
        range.length = stripe ? scrub_stripe_bytes : range.length;
        if ((stripe ? stripes_ : logged_).insert(range.start).second) {
            add(range);
            list.stripes += stripe ? 1 : 0;
        }
        const std::string_view device = logged_device(line);
        constexpr size_t device_count_max = 10;
        if (!device.empty() && list.logged_devices.size() < device_count_max) {
            list.logged_devices.emplace(device);
        }
    }

    void add(const backlog_btrfs_range& range) {
        if (list.ranges.size() == range_count_max) {
            throw Error(BACKLOG_INVALID, fmt::format("one call takes at most {} ranges; split the "
                                                     "list, or join neighbours into one range",
                                                     range_count_max));
        }
        list.ranges.push_back(range);
    }

    std::vector<std::string_view> words_;
    std::string spaced_;
    std::unordered_set<uint64_t> logged_;
    std::unordered_set<uint64_t> stripes_;
    bool in_log_ = false;
};

}  // namespace

backlog_btrfs_range parse_placed_range(std::string_view text) {
    const size_t colon = text.find(':');
    uint64_t device = BACKLOG_BTRFS_LOGICAL;
    if (colon != none) {
        const std::string_view devid = support::trim(text.substr(0, colon));
        if (devid.empty() || devid.size() > 19 || devid.find_first_not_of("0123456789") != none) {
            throw Error(BACKLOG_INVALID,
                        fmt::format("{} is not DEVID:RANGE, where DEVID is a number from 'btrfs "
                                    "filesystem show'",
                                    support::in_quotes(text)));
        }
        device = support::parse_number(devid);
    }
    const backlog_range range = support::parse_range(text.substr(colon == none ? 0 : colon + 1));
    return {device, range.start, range.length};
}

std::string describe(const backlog_btrfs_range& range) {
    return (range.device != BACKLOG_BTRFS_LOGICAL ? fmt::format("{}:", range.device) : "") +
           std::to_string(range.start) +
           (range.length != 1 ? fmt::format("+{}", range.length) : "");
}

RangeList read_ranges(support::LineReader& reader) {
    ListParser parser;
    while (const auto line = reader.next()) {
        try {
            parser.take(*line);
        } catch (const Error& error) {
            reader.fail(error.what());
        }
    }
    if (parser.list.ranges.empty()) {
        throw Error(BACKLOG_INVALID,
                    fmt::format("{} has no range, and no btrfs message with a logical address; "
                                "'btrfs scrub' logs one for each bad block",
                                reader.name()));
    }
    return std::move(parser.list);
}

}  // namespace backlog::cli
