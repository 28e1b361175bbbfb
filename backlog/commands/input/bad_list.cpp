// Parses the two formats of bad-sector lists.
#include "commands/input/bad_list.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "commands/input/range_list.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

// Both tools count in a signed 64-bit offset, which also leaves room to add any two.
constexpr uint64_t offset_max = INT64_MAX;

// `0x` starts hex. A leading 0 starts octal in a mapfile, as in C, and means nothing to badblocks.
std::optional<uint64_t> to_integer(std::string_view word, int base_after_zero) {
    int base = word.starts_with('0') ? base_after_zero : 10;
    if (word.starts_with("0x") || word.starts_with("0X")) {
        word.remove_prefix(2);
        base = 16;
    }
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base);
    if (end != word.data() + word.size() || error == std::errc::invalid_argument) {
        return std::nullopt;
    }
    return error == std::errc() ? value : UINT64_MAX;
}

// Calls take(line) for each line that has more than a comment.
template <typename Take>
void for_each_line(support::LineReader& reader, Take&& take) {
    while (const std::optional<std::string_view> raw = reader.next()) {
        const std::string_view line = support::without_comment(*raw);
        if (!line.empty()) {
            take(line);
        }
    }
}

class ListBuilder {
public:
    explicit ListBuilder(const support::LineReader& reader) : reader_(reader) {}

    // Notes that the reader's line speaks of offsets up to `end`.
    void reach(uint64_t end) {
        if (end > list.end) {
            list.end = end;
            end_line_ = reader_.line_number();
        }
    }

    void add(backlog_range bad) {
        std::vector<backlog_range>& ranges = list.ranges;
        if (!ranges.empty() && ranges.back().start + ranges.back().length == bad.start) {
            ranges.back().length += bad.length;
        } else if (ranges.size() < range_count_max) {
            ranges.push_back(bad);
        } else {
            reader_.fail(fmt::format(
                "the list has more than {} separate ranges; sort it, or join ranges that are close",
                range_count_max));
        }
    }

    BadList finish() {
        list.name = reader_.name();
        list.end_place = fmt::format("{}, line {}", list.name, end_line_);
        return std::move(list);
    }

    BadList list;

private:
    const support::LineReader& reader_;
    uint64_t end_line_ = 0;
};

// ddrescue reads with scanf: a status needs no blank before it, and what follows it is ignored.
class MapfileLine {
public:
    explicit MapfileLine(std::string_view line) : rest_(line) {}

    std::optional<uint64_t> number() {
        rest_ = support::trim(rest_);
        rest_.remove_prefix(rest_.starts_with('+') ? 1 : 0);
        const bool is_hex = rest_.starts_with("0x") || rest_.starts_with("0X");
        const std::string_view digits =
            rest_.substr(0, rest_.find_first_not_of(
                                is_hex ? "0123456789abcdefABCDEF" : "0123456789", is_hex ? 2 : 0));
        rest_.remove_prefix(digits.size());
        return to_integer(digits, 8);
    }

    // 0 unless the next letter is among `letters`.
    char status(std::string_view letters) {
        rest_ = support::trim(rest_);
        return !rest_.empty() && letters.find(rest_[0]) != std::string_view::npos ? rest_[0] : '\0';
    }

private:
    std::string_view rest_;
};

bool is_status_line(std::string_view line) {
    MapfileLine fields(line);
    return fields.number() && fields.status("?*/-FGfg+") != '\0';
}

struct Block {
    backlog_range range;
    char status;
};

std::optional<Block> to_block(std::string_view line) {
    MapfileLine fields(line);
    const std::optional<uint64_t> start = fields.number();
    const std::optional<uint64_t> length = fields.number();
    const char status = fields.status("?*/-+");
    return start && length && status != '\0' ? std::optional<Block>({{*start, *length}, status})
                                             : std::nullopt;
}

}  // namespace

BadList read_mapfile(support::LineReader& reader) {
    ListBuilder builder(reader);
    std::optional<backlog_range>& scanned = builder.list.scanned;
    bool first = true;
    for_each_line(reader, [&](std::string_view line) {
        if (std::exchange(first, false) && is_status_line(line)) {
            return;
        }
        const std::optional<Block> block = to_block(line);
        if (!block) {
            const bool number = !scanned && to_integer(line, 10);
            reader.fail(
                fmt::format("{} is not POSITION SIZE STATUS, with a STATUS among ? * / - +; {}",
                            support::in_quotes(line),
                            number ? "for block numbers, use --badblocks"
                                   : "give the file that ddrescue wrote"));
        }
        const auto [start, length] = block->range;
        if (start > offset_max || length > offset_max - start) {
            reader.fail(
                fmt::format("{} lies past the end of any device", support::in_quotes(line)));
        }
        if (!scanned) {
            scanned = {start, 0};
        }
        if (const uint64_t expected = scanned->start + scanned->length; start != expected) {
            reader.fail(fmt::format(
                "this block starts at {:#x}, but the one before ends at {:#x}; give "
                "the whole mapfile, or fill its gaps with `ddrescuelog --complete-mapfile`",
                start, expected));
        }
        scanned->length += length;
        builder.reach(start + length);
        if (block->status != '+' && length > 0) {
            builder.add(block->range);
            builder.list.unfinished_bytes += block->status != '-' ? length : 0;
        }
    });
    if (!scanned) {
        throw Error(BACKLOG_INVALID,
                    reader.name() + " lists no blocks; give the mapfile that ddrescue wrote");
    }
    return builder.finish();
}

BadList read_badblocks(support::LineReader& reader, uint64_t block_bytes) {
    ListBuilder builder(reader);
    for_each_line(reader, [&](std::string_view line) {
        const std::optional<uint64_t> block = to_integer(line, 10);
        if (!block) {
            reader.fail(fmt::format("{} is not a block number; {}", support::in_quotes(line),
                                    is_status_line(line) || to_block(line)
                                        ? "for a mapfile, use --ddrescue"
                                        : "give one a line, as `badblocks -o FILE` writes them"));
        }
        if (*block >= offset_max / block_bytes) {
            reader.fail(
                fmt::format("block {} lies past the end of any device", support::in_quotes(line)));
        }
        builder.reach((*block + 1) * block_bytes);
        builder.add({*block * block_bytes, block_bytes});
    });
    return builder.finish();
}

}  // namespace backlog::commands
