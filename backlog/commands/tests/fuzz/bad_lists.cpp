// Fuzzes the parsers of bad-sector lists. An input's first byte chooses the format, and the size of
// a block.
#include <algorithm>
#include <cassert>

#include "commands/input/bad_list.h"
#include "fuzz.h"
#include "pipe.h"

std::vector<std::string> fuzz::seeds() {
    return {
        "@# Mapfile\n0x0 + 1\n0x0 0x1000 +\n0x1000 0x200 -\n0x1200 0XE00 ? # untried\n",
        "@0 F\r\n\r\n512 01000 *\r\n1024 0 /\r\n1024 0x7ffffffffffffbff ?",
        "J7\n8\n\n0x10\n3\n3\n",
        "\x01\xef\xbb\xbf"
        "9223372036854775806\r",
    };
}

void fuzz::run(std::string_view input) {
    using namespace backlog;
    if (input.empty()) {
        return;
    }
    const unsigned choice = static_cast<unsigned char>(input[0]) % 64;
    support::LineReader reader(pipe_of(input.substr(1)), "input");
    const commands::BadList list = choice == 0
                                       ? commands::read_mapfile(reader)
                                       : commands::read_badblocks(reader, 1ULL << (choice - 1));
    assert(list.end <= INT64_MAX && list.scanned.has_value() == (choice == 0));
    assert(std::ranges::all_of(list.ranges, [&](const backlog_range& range) {
        return range.length > 0 && range.start < list.end && range.length <= list.end - range.start;
    }));
}
