// The forms are those of Linux from 3.x to 7.x and of btrfs-progs. A form ends with what follows
// its last number, so that a line which was cut inside that number matches none.
#include "commands/input/messages.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "support/text.h"

namespace backlog::commands {
namespace {

using Kind = Message::Kind;
using Text = std::string_view;

struct Match {
    std::vector<uint64_t> numbers;
    Text word;
};

// In a form, # is a number, @ a word, and ~ any word that is not wanted. $ is the end of the
// message, or a mark of punctuation. A last number that ends its line must be a sector's address.
bool match_at(Text form, Text rest, Match& match) {
    constexpr Text marks = " ,:;)\"";
    for (const char wanted : form) {
        size_t length = 1;
        if (wanted == '#') {
            const size_t sign = rest.starts_with('-') ? 1 : 0;
            uint64_t value = 0;
            const auto [end, error] =
                std::from_chars(rest.data() + sign, rest.data() + rest.size(), value);
            length = error == std::errc() ? end - rest.data() : 0;
            match.numbers.push_back(sign != 0 ? 0 - value : value);
        } else if (wanted == '@' || wanted == '~') {
            length = std::min(rest.find_first_of(" ,)\""), rest.size());
            match.word = wanted == '@' ? rest.substr(0, length) : match.word;
        } else if (wanted == '$') {
            return rest.empty() ? match.numbers.back() % 4096 == 0
                                : marks.find(rest[0]) != Text::npos;
        } else if (!rest.starts_with(wanted)) {
            return false;
        }
        if (length == 0) {
            return false;
        }
        rest.remove_prefix(length);
    }
    return true;
}

std::optional<Match> search(Text form, Text line) {
    const Text start = form.substr(0, form.find_first_of("#@~$"));
    for (size_t at = line.find(start); at != Text::npos; at = line.find(start, at + 1)) {
        if (Match match; match_at(form, line.substr(at), match)) {
            return match;
        }
    }
    return std::nullopt;
}

bool has_any(Text line, std::initializer_list<Text> parts) {
    return std::ranges::any_of(parts, [&](Text part) { return line.find(part) != Text::npos; });
}

struct Form {
    Text text;
    Kind kind;
    std::array<uint8_t, 3> picks{0, 1, 2};  // Which of its numbers the message has, in order.
    bool needs_tag = false;                 // Other programs write such words too.
};

// The first that matches counts.
constexpr std::array forms{
    Form{"csum failed root # ino # off # logical # ", Kind::logical, {3}},
    Form{"csum failed root # ino # off # csum", Kind::file},
    Form{"csum failed ino # extent # ", Kind::logical, {1}},
    Form{"IO error at offset # for inode # root #", Kind::file, {2, 1, 0}},
    Form{" at logical # on ", Kind::scrubbed},
    Form{"error at logical # mirror", Kind::logical},
    Form{"error at logical #,", Kind::logical},
    Form{"unrepaired metadata sector at #$", Kind::logical},
    Form{"unrepaired metadata sector at logical #$", Kind::logical},
    Form{"full stripe # data stripe # errors ", Kind::row_sectors},
    Form{"csum hole found for disk bytenr range [#, #)", Kind::span},
    Form{"super block at physical # devid # ", Kind::on_devid},
    Form{"super block error on device @, physical #$", Kind::on_member},
    Form{"read error corrected: ino 0 off # ", Kind::logical},
    Form{"read error corrected: ino # off # (dev @ sector #)", Kind::on_member, {2}},
    Form{"bad tree block start, mirror # want # ", Kind::logical, {1}},
    Form{"bad tree block start, want # ", Kind::logical},
    Form{"bad tree block start # #$", Kind::logical, {1}},
    Form{"bad tree block #, ", Kind::logical},
    Form{"verify failed on # ", Kind::logical},
    Form{" on logical # mirror", Kind::logical},
    Form{"mirror # bytenr # csum", Kind::logical, {1}},
    Form{"corrupt ~ root=# block=#$", Kind::logical, {1}},
    Form{"corrupt ~ block=#$", Kind::logical},
    Form{"error, dev @, sector # ", Kind::on_disk},
    Form{"relocating block group # flags", Kind::relocating, {0}, true},
    Form{" on logical #$", Kind::logical, {0}, true},
    Form{" for logical #$", Kind::logical, {0}, true},
    Form{"logical=#$", Kind::logical, {0}, true},
    Form{" block=#$", Kind::logical, {0}, true},
    Form{", bytenr=#$", Kind::logical, {0}, true},
    Form{"tree block #$", Kind::logical, {0}, true},
    Form{"tree block at # ", Kind::logical, {0}, true},
    Form{"fsid on block #$", Kind::logical, {0}, true},
};

constexpr uint64_t disk_sector_bytes = 512;
constexpr uint64_t relocation_tree = 0 - uint64_t{9};
constexpr uint64_t first_superblock = 65536;

Message from_form(const Form& form, const Match& match, Text line) {
    Message message{.kind = form.kind, .device = std::string(match.word)};
    for (size_t at = 0; at < form.picks.size() && form.picks[at] < match.numbers.size(); ++at) {
        message.numbers[at] = match.numbers[form.picks[at]];
    }
    if (form.text.find("sector #") != Text::npos) {
        message.numbers = {std::min(message.numbers[0], UINT64_MAX / disk_sector_bytes) *
                           disk_sector_bytes};
    } else if (form.kind == Kind::file && message.numbers[0] == relocation_tree) {
        message = {.kind = Kind::relocated, .numbers = {message.numbers[2]}};
    } else if (form.kind == Kind::row_sectors) {
        const Text list = line.substr(line.find(" errors ") + Text(" errors ").size());
        message.text = list.substr(0, list.find_first_not_of("0123456789,-"));
    } else if (form.kind == Kind::scrubbed) {
        if (const auto physical = search("physical #$", line)) {
            message.physical = physical->numbers[0];
        }
        for (const Text file : {"root # inode # offset # ", "root #, inode #, offset #,"}) {
            if (const auto found = search(file, line)) {
                message.file = {found->numbers[0], found->numbers[1], found->numbers[2]};
            }
        }
    }
    return message;
}

// Lines that say which file system a name means, or that lines are missing.
std::optional<Message> find_context(Text line) {
    if (const auto scan = search("BTRFS: device fsid @ devid", line)) {
        const auto device = search(" transid # @", line);
        return Message{.kind = Kind::identity,
                       .device = std::string(device ? device->word : "?"),
                       .text = std::string(scan->word)};
    }
    if (const size_t label = line.find("BTRFS: device label "), end = line.rfind(" devid ");
        label != Text::npos && end != Text::npos && end > label) {
        const auto device = search(" transid # @", line.substr(end));
        const Text text = line.substr(label, end - label);
        return Message{.kind = Kind::label,
                       .device = std::string(device ? device->word : "?"),
                       .text = std::string(text.substr(
                           std::min(text.size(), Text("BTRFS: device label ").size())))};
    }
    constexpr size_t uuid_letters = 36;
    for (const Text form : {"first mount of filesystem @", "UUID: @"}) {
        if (const auto mount = search(form, line); mount && mount->word.size() == uuid_letters &&
                                                   (form[0] != 'U' || line.starts_with("UUID"))) {
            return Message{.kind = Kind::identity, .text = std::string(mount->word)};
        }
    }
    if (const size_t end = line.find(" callbacks suppressed"); end != Text::npos) {
        // The name of the function stands before the count.
        const Text before = line.substr(0, line.rfind(' ', end - 1));
        const bool matters =
            has_any(before.substr(before.rfind(' ') + 1),
                    {"btrfs", "scrub", "blk_", "req_error", "btree", "csum", "readpage", "transid",
                     "extent_buffer", "io_failure", "reloc", "check_", "tree_block"});
        return matters ? std::optional(Message{.kind = Kind::suppressed}) : std::nullopt;
    }
    if (search("Missed # kernel messages", line) || has_any(line, {"kmsg buffer overrun"})) {
        return Message{.kind = Kind::suppressed};
    }
    if (has_any(line, {"-- Boot ", "-- Reboot --", "Linux version "})) {
        return Message{.kind = Kind::boot};
    }
    return std::nullopt;
}

bool speaks_of_damage(Text line, bool is_tagged) {
    const std::string lower = support::lower_case(line);
    if (has_any(line, {" errs: "})) {
        return false;  // Only a count of what other lines tell.
    }
    if (has_any(lower,
                {"csum fail", "csum hole", "csum missing", "no csum found", "unable to fixup",
                 "unrepaired", "error at logical", "bad tree block", "transid verify",
                 "checksum verify", "error, dev ", "read error corrected"}) ||
        search("mirror # bytenr", line)) {
        return true;
    }
    return is_tagged && !has_any(line, {"BTRFS info"}) &&
           has_any(lower, {"csum", "checksum", "unable to f", "fixed up", "corrupt", "tree block",
                           "verify f", "i/o err", "io err", "io fail", "error at", " bad ",
                           "super block"});
}

std::optional<Message> find_damage(Text line, bool is_tagged) {
    // Some requests may be refused by a sound disk.
    if (has_any(line,
                {"(DISCARD)", "(WRITE_ZEROES)", "(FLUSH)", "not supported error", "phys_seg 0 "})) {
        return std::nullopt;
    }
    for (const Form& form : forms) {
        if (const auto match =
                is_tagged || !form.needs_tag ? search(form.text, line) : std::nullopt) {
            return from_form(form, *match, line);
        }
    }
    // Before Linux 5.1 the block layer's message ends with the sector, so a cut cannot be seen.
    if (const auto match = search("error, dev @, sector #", line);
        match && line.ends_with(std::to_string(match->numbers[0])) &&
        has_any(line, {"print_req_error", "blk_update_request", "end_request"})) {
        return from_form({"sector #", Kind::on_disk}, *match, line);
    }
    // What `grep -o` leaves of a message.
    if (Match match;
        match_at("logical #", line, match) && line.ends_with(std::to_string(match.numbers[0]))) {
        return Message{.kind = Kind::logical, .numbers = {match.numbers[0]}};
    }
    if (is_tagged && has_any(line, {"superblock checksum mismatch"})) {
        return Message{.kind = Kind::on_member, .numbers = {first_superblock}};
    }
    const auto disk = search("error, dev @,", line);
    return speaks_of_damage(line, is_tagged)
               ? std::optional(
                     Message{.kind = Kind::unplaced, .device = std::string(disk ? disk->word : "")})
               : std::nullopt;
}

}  // namespace

std::optional<Message> find_message(Text line) {
    // A file's name cannot supply any part of a message.
    constexpr Text path_mark = "(path: ";
    const size_t path = std::min(line.find(path_mark), line.size());
    const Text own = line.substr(0, path);
    const bool is_tagged = has_any(own, {"BTRFS", "btrfs: "});
    std::optional<Message> message = find_context(own);
    message = message ? message : find_damage(own, is_tagged);
    if (!message) {
        return is_tagged ? std::optional(Message{}) : std::nullopt;
    }
    if (const auto tag = is_tagged ? search("(device @", own) : std::nullopt) {
        message->volume = tag->word.substr(0, tag->word.find(':'));
    }
    message->is_repaired = has_any(own, {"fixed up error", "error corrected"});
    if (message->file && path < line.size() && line.ends_with(')')) {
        message->text =
            line.substr(path + path_mark.size(), line.size() - 1 - path - path_mark.size());
    }
    return message;
}

}  // namespace backlog::commands
