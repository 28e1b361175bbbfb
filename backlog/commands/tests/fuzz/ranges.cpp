// Fuzzes lists of ranges, with the kernel's messages among them. What is accepted must read back
// the same once it is printed, and a refusal must be safe to show on a terminal.
#include <cassert>

#include "commands/input/range_list.h"
#include "fuzz.h"
#include "pipe.h"
#include "support/text.h"

std::vector<std::string> fuzz::seeds() {
    const std::string log =
        "-- Boot 1 --\n[ 1.5] BTRFS warning (device sda2): checksum error at logical 101 on dev "
        "/dev/sda2, physical 200, root 5, inode 7 (path: logical 200)\n"
        "<3>[ 2.5] ata1: error\n   res 41/40\n"
        "Mar 04 10:00:01 host kernel: BTRFS error (device dm-0 state EA): parent transid verify "
        "failed on 102 wanted 9 found 8\n";
    return {
        "4096\n0x1000+0X200 # A comment.\r\n\n2: 1.5GiB .. 2g\n15.999E+16k\n7 KB\n",
        "18446744073709551614+18446744073709551615\r1:0..0xffffffffffffffff\n\u00a03b\u200b",
        log,
        "BTRFS critical (device sdb): corrupt leaf: root=5 block=103 slot=1\n",
        "BTRFS error (device sdb): bad tree block start, mirror 1 want 106 have 0\n",
        "BTRFS warning (device sdb): csum failed root 5 ino 257 off 200\n7\n",
        "btrfs: bad fsid on block 104, logical=5\n",
        std::string("\xfe\xff\0001\0+\0002\0\n\x20\x0b\xd8\0", 14),
    };
}

void fuzz::run(std::string_view input) {
    using namespace backlog;
    support::LineReader reader(pipe_of(input), "input");
    commands::RangeList list;
    try {
        list = commands::read_ranges(reader);
    } catch (const Error& error) {
        assert(support::printable(error.what()) == error.what());
        throw;
    }
    assert(!list.ranges.empty() || !list.messages.empty());
    for (const backlog_btrfs_range& range : list.ranges) {
        assert(range.length > 0 && range.length <= UINT64_MAX - range.start);
        backlog_btrfs_range again{};
        static_cast<void>(
            guard([&] { again = commands::parse_placed_range(commands::describe(range)); }));
        assert(again.device == range.device && again.start == range.start &&
               again.length == range.length);
    }
}
