// The parser of a patched kernel's items, on damage that gets past their checksums. The tests in
// btrfs-patches/ cover what a real kernel writes.
#include "btrfs/kernel/items.h"

#include "tests/encode_run.h"
#include "tests/seeds.h"

#include <algorithm>

namespace backlog::btrfs::kernel {
namespace {

using test::Random;

constexpr uint64_t number = 7;
constexpr size_t summary_at = 40;
constexpr size_t header_bytes = summary_at + BL_SUMMARY_BYTES + 24;
constexpr uint64_t salt = 99;
constexpr uint32_t record_count = 900;

uint8_t* byte_at(std::string& bytes, size_t offset) {
    return reinterpret_cast<uint8_t*>(&bytes[offset]);
}

void seal_head(std::string& bytes, size_t length) {
    const uint64_t checksum = htole64(XXH64(&bytes[8], length - 8, 0));
    std::memcpy(bytes.data(), &checksum, sizeof checksum);
}

void seal_run(std::string& run) {
    seal_head(run, header_bytes);
    for (size_t at = header_bytes; at < run.size(); at += BL_PAGE_BYTES) {
        bl_page_seal(byte_at(run, at), salt, (at - header_bytes) / BL_PAGE_BYTES);
    }
}

// Adds in checkpoint 1, a snapshot, and half as many removes in checkpoint 2.
std::string make_run(Random& random) {
    std::vector<bl_record> records(record_count);
    for (uint64_t n = 0; n < record_count; ++n) {
        const bool add = n % 3 != 0;
        bl_record& record = records[n];
        record.start = random.below(1ULL << 40);
        record.length = 1 + random.below(1 << 20);
        record.inode = random.below(1 << 20);
        record.line = 5;
        (add ? record.from : record.to) = add ? 1 : 2;
    }
    bl_run_summary summary{};
    const std::string pages = test::encode_run(records, salt, summary);

    ByteWriter out;
    const auto words = [&](std::initializer_list<uint64_t> each) {
        std::ranges::for_each(each, [&](uint64_t word) { out.fixed(word); });
    };
    words({0, 1 | uint64_t{1} << 32, number, 1234, 10});
    out.raw(std::string(BL_SUMMARY_BYTES, '\0'));
    words({2, 256, 5});
    std::string run = out.take() + pages;
    bl_summary_encode(&summary, byte_at(run, summary_at));
    seal_run(run);
    return run;
}

std::string make_state(uint64_t version, uint64_t first_run, uint64_t next_run) {
    ByteWriter out;
    for (const uint64_t word : {0UL, version, 10UL, first_run, next_run, 1234UL, 0UL}) {
        out.fixed(word);
    }
    std::string state = out.take();
    seal_head(state, state.size());
    return state;
}

TEST(KernelItems, ARunIsSplitAtItsEvents) {
    Random random(1);
    const std::string bytes = make_run(random);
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
        std::string bytes = make_run(random);
        for (uint64_t changes = 1 + random.below(3); changes > 0; --changes) {
            const size_t reach = random.percent(50) ? header_bytes + 64 : bytes.size();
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
