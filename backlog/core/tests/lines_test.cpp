// The stored table of lines, which the kernel reads from a disk that it cannot trust.
#include <gtest/gtest.h>

#include <vector>

#include "base/core.h"

namespace backlog::test {
namespace {

using Numbers = std::vector<uint64_t>;
using Bytes = std::vector<uint8_t>;

constexpr uint64_t last_stored_checkpoint = 9;

// Line 1 has a zombie and a snapshot, and line 3 is a clone of the zombie.
const Numbers good_table{300, 2, 2, 1, 70, 0, 0, 1, 2, 4, 0, 9, 1, 3, 71, 1, 4, 1, 0};

enum class Place : size_t {
    last_number = 0,
    line_count = 2,
    first_number = 3,
    first_parent = 5,
    first_version_count = 8,
    zombie = 9,
    snapshot = 11,
    is_snapshot = 12,
    second_number = 13,
    second_id = 14,
    second_parent = 15,
    second_origin = 16,
    second_has_head = 17,
};

Bytes varints(const Numbers& numbers) {
    Bytes bytes(numbers.size() * BL_VARINT_BYTES_MAX);
    uint8_t* at = bytes.data();
    for (const uint64_t number : numbers) {
        at = bl_store_varint(at, number);
    }
    return {bytes.data(), at};
}

// A refusal must also leave no lines, and the caller where it was.
bool is_refused(const Bytes& bytes, uint64_t last_checkpoint = last_stored_checkpoint) {
    Owned<bl_lines, bl_lines_release> lines;
    const uint8_t* at = bytes.data();
    return bl_lines_decode(&lines, &at, at + bytes.size(), last_checkpoint) == BL_ERROR_MALFORMED &&
           at == bytes.data() && lines.lines.items == nullptr && lines.holders == 0;
}

Bytes table_with(Place place, uint64_t value) {
    Numbers numbers = good_table;
    numbers.at(static_cast<size_t>(place)) = value;
    return varints(numbers);
}

TEST(StoredLines, AGoodTableComesBackTheSame) {
    const Bytes bytes = varints(good_table);
    Bytes followed = bytes;
    followed.push_back(0xff);
    Owned<bl_lines, bl_lines_release> lines;
    const uint8_t* at = followed.data();
    ASSERT_EQ(bl_lines_decode(&lines, &at, at + followed.size(), last_stored_checkpoint), 0);
    EXPECT_EQ(at, &followed.back());
    EXPECT_EQ(lines.holders, 3U);
    EXPECT_EQ(bl_line_named(&lines, 71)->number, 3U);
    EXPECT_EQ(bl_line_version(&lines, 1, 4)->clones, 1U);
    Bytes again(bl_lines_bytes_max(&lines));
    again.resize(bl_lines_encode(&lines, again.data()) - again.data());
    EXPECT_EQ(again, bytes);
}

TEST(StoredLines, ATableThatIsCutShortIsRefused) {
    const Bytes bytes = varints(good_table);
    for (auto end = bytes.begin(); end != bytes.end(); ++end) {
        EXPECT_TRUE(is_refused({bytes.begin(), end})) << end - bytes.begin() << " bytes";
    }
    EXPECT_TRUE(is_refused(Bytes(40, 0x80))) << "a number that never ends";
}

TEST(StoredLines, AnImpossibleTableIsRefused) {
    using enum Place;
    const std::tuple<Place, uint64_t, const char*> faults[] = {
        {last_number, 2, "a line past the last number"},
        {last_number, uint64_t{1} << 63, "numbers that could overflow"},
        {line_count, UINT64_MAX, "more lines than bytes"},
        {first_number, 0, "line number 0"},
        {second_number, 1, "numbers that do not ascend"},
        {first_parent, 3, "an origin that comes later"},
        {second_parent, 3, "a line that is its own origin"},
        {second_parent, 2, "an origin that is not there"},
        {second_origin, 5, "an origin's version that is not there"},
        {first_version_count, UINT64_MAX, "more versions than bytes"},
        {zombie, 0, "version 0"},
        {snapshot, 4, "versions that do not ascend"},
        {snapshot, last_stored_checkpoint + 1, "a version after the last checkpoint"},
        {is_snapshot, 0, "a zombie with no clone"},
        {second_has_head, 0, "a line with no head and no version"},
        {second_id, 70, "two lines with holders and one id"},
    };
    for (const auto& [place, value, what] : faults) {
        EXPECT_TRUE(is_refused(table_with(place, value))) << what;
    }
    EXPECT_FALSE(is_refused(table_with(snapshot, BL_HEAD - 1), BL_HEAD));
    EXPECT_TRUE(is_refused(table_with(snapshot, BL_HEAD), BL_HEAD)) << "the head as a version";
}

}  // namespace
}  // namespace backlog::test
