// Numbers, ranges, escaping and line reading, on clean and on untidy input; and progress.
#include <gtest/gtest.h>
#include <pty.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "support/line_reader.h"
#include "support/numbers.h"
#include "support/progress.h"
#include "support/text.h"

namespace backlog::support {
namespace {

using namespace std::string_literals;
using Lines = std::vector<std::string>;

TEST(Numbers, ReadsEveryForm) {
    const std::vector<std::pair<const char*, uint64_t>> cases{
        {"0", 0},
        {"0100", 100},
        {"0x4E", 0x4e},
        {"0XfF", 255},
        {"4k", 4096},
        {" 4 KiB ", 4096},
        {"512B", 512},
        {"1.5GiB", 3ULL << 29},
        {"1.1k", 1126},
        {"4E", 1ULL << 62},
        {"18446744073709551615", UINT64_MAX},
        {"15.99999999999999999999999e", UINT64_MAX}};
    for (const auto& [text, value] : cases) {
        EXPECT_EQ(parse_number(text), value) << text;
    }
}

TEST(Numbers, RefusesWhatItWouldHaveToGuess) {
    for (const char* text : {"", "-1", "+1", "1.5", "1,024", "1e5", "1.2E+07", "4KB", "4Q", "0x",
                             "0x1k", "k", "1.k", "16E", "18446744073709551616", "1 2"}) {
        EXPECT_THROW(parse_number(text), Error) << text;
    }
}

TEST(Numbers, ReadsRanges) {
    const auto pair = [](const char* text) {
        const backlog_range range = parse_range(text);
        return std::pair(range.start, range.length);
    };
    EXPECT_EQ(pair("7"), std::pair(7UL, 1UL));
    EXPECT_EQ(pair("1k + 0x10"), std::pair(1024UL, 16UL));
    EXPECT_EQ(pair("1.5k..2k"), std::pair(1536UL, 512UL));
    EXPECT_EQ(pair("15E+15E"), std::pair(15UL << 60, (1UL << 60) - 1));
    for (const char* text : {"5+0", "5..5", "6..5", "..5", "5+", "1+2+3", "1...3", "1-3"}) {
        EXPECT_THROW(parse_range(text), Error) << text;
    }
}

TEST(Numbers, PrintsThreeDigits) {
    EXPECT_EQ(human_size(1023), "1023 B");
    EXPECT_EQ(human_size(4096), "4.00 KiB");
    EXPECT_EQ(human_size(10239), "10.0 KiB");
    EXPECT_EQ(human_size((1 << 20) - 1), "1.00 MiB");
    EXPECT_EQ(human_size(UINT64_MAX), "16.0 EiB");
}

TEST(Text, KeepsControlCodesFromTheTerminal) {
    EXPECT_EQ(printable("é漢 a"), "é漢 a");
    EXPECT_EQ(printable("\x1b[0m\n\x7f"), "\\x1b[0m\\n\\x7f");
    EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
    EXPECT_EQ(printable("\xe2\x80\x8f"), "\\xe2\\x80\\x8f");
    for (const char* text : {"\xff", "\xc0\x80", "\xed\xa0\x80", "\xe6\xbc", "\xf4\x90\x80\x80"}) {
        EXPECT_FALSE(is_utf8(text));
        EXPECT_TRUE(is_utf8(printable(text)));
    }
}

TEST(Text, ACommandEscapesOnlyWhatATerminalCannotShow) {
    EXPECT_EQ(pasteable("ls 'é \\x'"), "ls 'é \\x'");
    EXPECT_EQ(pasteable("ls 'caf\xe9\na'"), R"(ls 'caf'$'\xe9'''$'\n''a')");
}

TEST(Text, SplitsAtEveryKindOfBlank) {
    std::vector<std::string_view> words;
    split_words(without_comment("\u00a0 add\t1\u00a02  # three"), words);
    EXPECT_EQ(words, (std::vector<std::string_view>{"add", "1", "2"}));
}

TEST(Text, WrapsAtSpacesAndKeepsParagraphs) {
    EXPECT_EQ(wrap("a b c d\n\ne overlong f", 5), "a b c\nd\n\ne\noverlong\nf");
}

LineReader reader_of(std::string text, size_t step) {
    ByteSource source = [text = std::move(text), step, at = size_t{0}](char* buffer,
                                                                       size_t capacity) mutable {
        const size_t count = text.copy(buffer, std::min(step, capacity), at);
        at += count;
        return count;
    };
    return {source, "sample"};
}

TEST(LineReader, ReadsEveryEndingAndEncodingAlike) {
    for (const std::string& text :
         {"a\n\né\n"s, "a\r\n\r\né"s, "a\r\ré\r"s, "\ufeffa\n\r\né\r\n"s,
          "\xff\xfe\x61\0\r\0\n\0\n\0\xe9\0"s, "\xfe\xff\0a\0\n\0\n\0\xe9\0\n"s}) {
        for (const size_t step : {1, 2, 3, 100}) {
            LineReader reader = reader_of(text, step);
            Lines lines;
            while (const auto line = reader.next()) {
                lines.emplace_back(*line);
            }
            EXPECT_EQ(lines, (Lines{"a", "", "é"})) << printable(text) << " by " << step;
            EXPECT_EQ(reader.place(), "sample, line 3");
        }
    }
}

TEST(LineReader, PassesBytesThatAreNotUtf8) {
    EXPECT_EQ(reader_of("caf\xe9 \xff\xfe\n", 1).next(), "caf\xe9 \xff\xfe");
}

TEST(LineReader, ReadsUtf16ThatOutgrowsItsBuffer) {
    std::string text = "\xfe\xff";
    for (int line = 0; line < 100'000; ++line) {
        text += "\x20\xac\x20\xac\x20\xac\xd8\x3d\xde\x00\0\n"s;
    }
    for (const size_t step : {4099, 1 << 20}) {
        LineReader reader = reader_of(text, step);
        while (const auto line = reader.next()) {
            ASSERT_EQ(*line, "€€€\U0001f600");
        }
        EXPECT_EQ(reader.line_number(), 100'000U);
    }
}

TEST(LineReader, RefusesHalfASurrogatePair) {
    LineReader reader = reader_of("\xff\xfe\x61\0\n\0\0\xdc\n\0"s, 100);
    EXPECT_EQ(reader.next(), "a");
    EXPECT_THROW(reader.next(), Error);
}

TEST(LineReader, RefusesALongLineAndGoesOn) {
    const std::string longest(line_bytes_max, 'x');
    LineReader reader = reader_of(longest + "\n" + std::string(1 << 20, 'y') + "\r\nz", 50000);
    EXPECT_EQ(reader.next(), longest);
    EXPECT_THROW(reader.next(), LineTooLong);
    EXPECT_EQ(reader.line_number(), 2U);
    EXPECT_EQ(reader.next(), "z");
    EXPECT_EQ(reader.line_number(), 3U);
    EXPECT_FALSE(reader.next());
}

// What slow work writes to `writer`, when that is standard error.
std::string progress_shown(int reader, int writer) {
    const int original = dup(STDERR_FILENO);
    dup2(writer, STDERR_FILENO);
    {
        Progress progress("reading trees");
        std::this_thread::sleep_for(std::chrono::milliseconds(450));
        progress.update(1, 4);
    }
    dup2(original, STDERR_FILENO);
    close(original);
    close(writer);
    std::string shown;
    std::array<char, 256> block{};
    for (ssize_t count = 0; (count = read(reader, block.data(), block.size())) > 0;) {
        shown.append(block.data(), count);
    }
    close(reader);
    return shown;
}

TEST(Progress, FitsATerminalAndErasesItself) {
    int screen = 0;
    int terminal = 0;
    const winsize size{.ws_row = 24, .ws_col = 19};
    ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, &size), 0);
    EXPECT_EQ(progress_shown(screen, terminal),
              "reading trees: 25%\r" + std::string(18, ' ') + "\r");
}

TEST(Progress, TellsTheTimeLeftOnceItCan) {
    EXPECT_EQ(time_left(10, 0.25), "about 30 s left");
    EXPECT_EQ(time_left(60, 0.1), "about 9 min left");
    EXPECT_EQ(time_left(36, 0.004), "about 2.5 h left");
    EXPECT_EQ(time_left(1, 0.5), "");
    EXPECT_EQ(time_left(5, 0.001), "");
    EXPECT_EQ(time_left(100, 0), "");
    EXPECT_EQ(time_left(100, 1), "");
}

TEST(Progress, StaysOutOfAPipe) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    EXPECT_EQ(progress_shown(ends[0], ends[1]), "");
}

}  // namespace
}  // namespace backlog::support
