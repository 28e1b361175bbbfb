// Parses the two formats of bad-sector lists.
#include "query-cli/bad_list.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "query-cli/range_list.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

using Words = std::vector<std::string_view>;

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

bool is_one_of(std::string_view word, std::string_view letters) {
    return word.size() == 1 && letters.find(word[0]) != std::string_view::npos;
}

// Calls take(line, words) for each line that has more than a comment.
template <typename Take>
void for_each_line(support::LineReader& reader, Take&& take) {
    Words words;
    while (const std::optional<std::string_view> raw = reader.next()) {
        const std::string_view line = support::without_comment(*raw);
        support::split_words(line, words);
        if (!words.empty()) {
            take(line, words);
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

bool is_status_line(const Words& words) {
    return (words.size() == 2 || (words.size() == 3 && to_integer(words[2], 10))) &&
           to_integer(words[0], 8) && is_one_of(words[1], "?*/-FGfg+");
}

struct Block {
    backlog_range range;
    char status;
};

std::optional<Block> to_block(const Words& words) {
    if (words.size() != 3 || !is_one_of(words[2], "?*/-+")) {
        return std::nullopt;
    }
    const std::optional<uint64_t> start = to_integer(words[0], 8);
    const std::optional<uint64_t> length = to_integer(words[1], 8);
    return start && length ? std::optional<Block>({{*start, *length}, words[2][0]}) : std::nullopt;
}

}  // namespace

BadList read_mapfile(support::LineReader& reader) {
    ListBuilder builder(reader);
    std::optional<backlog_range>& scanned = builder.list.scanned;
    bool first = true;
    for_each_line(reader, [&](std::string_view line, const Words& words) {
        if (std::exchange(first, false) && is_status_line(words)) {
            return;
        }
        const std::optional<Block> block = to_block(words);
        if (!block) {
            const bool number = !scanned && words.size() == 1 && to_integer(words[0], 10);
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
    for_each_line(reader, [&](std::string_view line, const Words& words) {
        const std::optional<uint64_t> block = to_integer(line, 10);
        if (!block) {
            reader.fail(fmt::format("{} is not a block number; {}", support::in_quotes(line),
                                    is_status_line(words) || to_block(words)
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

}  // namespace backlog::cli
