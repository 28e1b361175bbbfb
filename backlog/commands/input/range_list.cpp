// Reads ranges, and gathers a log's messages by whom they are about.
#include "commands/input/range_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "support/numbers.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

using Kind = Message::Kind;

constexpr size_t none = std::string_view::npos;

class ListParser {
public:
    explicit ListParser(const support::LineReader& reader) : reader_(reader) {}

    void take(std::string_view raw_line) {
        const std::string_view line = plain(raw_line);
        const std::string_view content = support::without_comment(line);
        if (content.empty()) {
            return;
        }
        const bool has_words = content.find(' ') != none;
        if (std::optional<Message> message = has_words ? find_message(line) : std::nullopt) {
            is_log_ = true;
            after_cut_ = message->kind == Message::Kind::unplaced;
            take_message(std::move(*message));
        } else if (!std::exchange(after_cut_, false)) {  // A wrapped line may go on with a number.
            take_range(content, has_words);
        }
    }

    RangeList finish() {
        if (!is_log_ && !stray_.empty() && !list_.ranges.empty()) {
            throw Error(BACKLOG_INVALID, stray_);
        }
        // No btrfs has a logical address in its first mebibyte, and a count that is pasted may be.
        std::erase_if(list_.ranges, [&](const backlog_btrfs_range& range) {
            return is_log_ && range.device == BACKLOG_BTRFS_LOGICAL && range.length == 1 &&
                   range.start < (1U << 20U);
        });
        if (list_.ranges.empty() && list_.messages.empty()) {
            throw Error(BACKLOG_INVALID,
                        fmt::format("{} has no range, and no message about damage{}; 'btrfs scrub' "
                                    "logs one for each bad block",
                                    reader_.name(),
                                    is_log_ || stray_.empty() ? "" : fmt::format(" ({})", stray_)));
        }
        list_.name = reader_.name();
        return std::move(list_);
    }

private:
    // Trimmed, without colours, and with one space between words: a web page may have other blanks.
    std::string_view plain(std::string_view line) {
        if (line.find('\x1b') != none) {
            uncoloured_ = line;
            for (size_t at = 0; (at = uncoloured_.find("\x1b[", at)) != none;) {
                const size_t last = uncoloured_.find_first_not_of("0123456789;:", at + 2);
                uncoloured_.erase(at, last == none ? none : last + 1 - at);
            }
            line = uncoloured_;
        }
        support::split_words(line, words_);
        spaced_.clear();
        for (const std::string_view word : words_) {
            spaced_.append(spaced_.empty() ? "" : " ").append(word);
        }
        return spaced_;
    }

    // Whether a line that is no range is a mistake shows only once the file is known to be no log.
    void take_range(std::string_view content, bool has_words) {
        const bool has_digit = content.find_first_of("0123456789") != none;
        if (!has_digit && list_.ranges.empty()) {
            has_title_ = true;
            return;
        }
        backlog_btrfs_range range{};
        const bool is_meant = std::isdigit(content[0] & 0xff) != 0 && !has_words && !is_log_ &&
                              !has_title_ && stray_.empty();
        // Most lines of a log fail at their first letter, and an exception for each would be slow.
        if ((std::isdigit(content[0] & 0xff) != 0 && content.size() < 100) || stray_.empty()) {
            if (guard([&] { range = parse_placed_range(content); }) == BACKLOG_OK) {
                make_room();
                list_.ranges.push_back(range);
            } else if (is_meant) {
                reader_.fail(backlog_error_message());
            } else if (stray_.empty()) {
                stray_ = fmt::format("{}: {}", reader_.place(), backlog_error_message());
            }
        }
    }

    void take_message(Message message) {
        const std::string& named = message.device.empty() ? message.volume : message.device;
        const std::string device = named.substr(named.rfind('/') + 1);
        switch (message.kind) {
        case Kind::identity:
            known_[device] = {.uuid = message.text};
            if (!message.volume.empty()) {
                list_.first_mounts.try_emplace(message.text, reader_.line_number());
            }
            return;
        case Kind::label:
            known_[device] = {.label = message.text};
            return;
        case Kind::relocating:
            relocating_[message.volume] = message.numbers[0];
            return;
        case Kind::suppressed:
            make_room();
            list_.suppressed_lines.push_back(reader_.line_number());
            return;
        case Kind::boot:
            ++list_.last_boot;
            known_.clear();
            relocating_.clear();
            return;
        case Kind::other:
            return;
        case Kind::relocated:
            if (const auto group = relocating_.find(message.volume); group != relocating_.end()) {
                message.kind = Kind::logical;
                message.numbers[0] += group->second;
            }
            break;
        default:
            break;
        }
        const bool is_disk = message.volume.empty() && !message.device.empty();
        const std::string name = is_disk ? device : message.volume;
        Speaker speaker = known_.contains(name) ? known_[name] : Speaker{};
        speaker = {name, is_disk, list_.last_boot, speaker.uuid, speaker.label};
        auto& [first_line, addresses, messages] = list_.messages[speaker];
        first_line = first_line != 0 ? first_line : reader_.line_number();
        if (message.kind == Kind::logical && !message.is_repaired) {
            make_room();
            addresses.push_back(message.numbers[0]);
            return;
        }
        const auto [place, is_new] = places_.try_emplace({&messages, message}, messages.size());
        if (places_.size() > message_count_max) {
            reader_.fail(fmt::format("one call takes at most {} different messages; split the log",
                                     message_count_max));
        }
        if (is_new) {
            messages.push_back({std::move(message), reader_.line_number()});
        }
        ++messages[place->second].count;
    }

    void make_room() {
        if (++range_count_ > range_count_max) {
            reader_.fail(
                fmt::format("one call takes at most {} ranges; split the list, or join "
                            "neighbours into one range",
                            range_count_max));
        }
    }

    const support::LineReader& reader_;
    RangeList list_;
    std::vector<std::string_view> words_;
    std::string uncoloured_;
    std::string spaced_;
    std::string stray_;  // The error for the first line that is neither a range nor a message.
    size_t range_count_ = 0;
    bool has_title_ = false;
    bool is_log_ = false;
    bool after_cut_ = false;
    std::map<std::string, Speaker> known_;
    std::map<std::string, uint64_t> relocating_;
    std::map<std::pair<const void*, Message>, size_t> places_;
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
    ListParser parser(reader);
    while (const auto line = reader.next()) {
        parser.take(*line);
    }
    return parser.finish();
}

}  // namespace backlog::commands
