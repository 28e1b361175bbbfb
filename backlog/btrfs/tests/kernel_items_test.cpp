// The parser of a patched kernel's items, on damage that gets past their checksums. The tests in
// btrfs-patches/ cover what a real kernel writes.
#include "btrfs/feed/kernel/items.h"

#include "base/tests/seeds.h"
#include "btrfs/tests/kernel_forge.h"

#include <algorithm>

namespace backlog::btrfs::kernel {
namespace {

using namespace forged;
using test::Random;

TEST(KernelItems, ARunIsSplitAtItsEvents) {
    Random random(1);
    const std::string bytes = make_run(random, 900);
    const auto run = parse_run(number, bytes);
    EXPECT_EQ(run.start, (Position{number, 1234}));
    ASSERT_EQ(run.checkpoints.size(), 2U);
    EXPECT_EQ(run.checkpoints[0].adds.size(), 600U);
    EXPECT_EQ(run.checkpoints[1].removes.size(), 300U);
    EXPECT_EQ(run.events.at(0).source, 5U);

    EXPECT_THROW(static_cast<void>(parse_run(number + 1, bytes)), BrokenLog);
    for (size_t length = 0; length < bytes.size(); length += length < 300 ? 1 : 512) {
        EXPECT_THROW(static_cast<void>(parse_run(number, bytes.substr(0, length))), BrokenLog);
    }
}

TEST(KernelItems, ForgedRunsAreRefusedOrFitForTheIndex) {
    uint64_t refused = 0;
    test::for_each_seed(2000, [&](uint64_t seed) {
        Random random(seed);
        std::string bytes = make_run(random, 900);
        for (uint64_t changes = 1 + random.below(3); changes > 0; --changes) {
            const size_t reach = random.percent(50) ? events_at + event_bytes + 64 : bytes.size();
            *byte_at(bytes, random.below(reach)) = static_cast<uint8_t>(random.next());
        }
        seal_run(bytes);
        try {
            for (const auto& [adds, removes] : parse_run(number, bytes).checkpoints) {
                for (const auto* references : {&adds, &removes}) {
                    ASSERT_TRUE(std::ranges::all_of(*references, [](const backlog_reference& each) {
                        return each.start + each.length > each.start && each.flags <= 3;
                    }));
                }
            }
        } catch (const Error& error) {
            ASSERT_TRUE(error.status() == BACKLOG_DAMAGED || error.status() == BACKLOG_UNSUPPORTED);
            ++refused;
        }
    });
    EXPECT_GT(refused, 100U);
}

TEST(KernelItems, AStateItemMustBeSoundAndOfThisFormat) {
    EXPECT_EQ(parse_state(make_state(1, 3, 9)).end, (Position{9, 1234}));
    for (const std::string& bad : {make_state(1, 0, 9), make_state(1, 10, 9),
                                   make_state(1, 1, UINT64_MAX), make_state(1, 3, 9).substr(1)}) {
        EXPECT_THROW(static_cast<void>(parse_state(bad)), BrokenLog);
    }
    EXPECT_EQ(guard([] { static_cast<void>(parse_state(make_state(2, 3, 9))); }),
              BACKLOG_UNSUPPORTED);
}

}  // namespace
}  // namespace backlog::btrfs::kernel
