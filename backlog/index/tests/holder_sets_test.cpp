// A set's bitmap is laid out by hand, so it is held against the spans, and against CRoaring's
// reader.
#include "index/query/holder_sets.h"

#include "base/tests/seeds.h"

namespace backlog::test {
namespace {

TEST(HolderSets, ABitmapHasTheMembersOfItsSpans) {
    for_each_seed(200, [](uint64_t seed) {
        Random random(seed);
        // Spans and gaps that end at, just before and far past the edges of Roaring's containers.
        const auto length = [&] {
            return static_cast<uint32_t>(random.one_of({1, 2, 65534, 65535, 65536, 1 << 22}));
        };
        std::vector<backlog_holder_span> spans(5 + random.below(100));
        for (uint32_t at = random.percent(50) ? 0 : length(); backlog_holder_span & span : spans) {
            span = {at, at + length()};
            at = span.end + length();
        }
        const backlog_holder_set set(spans, 0);
        ASSERT_TRUE(set.has_bitmap());
        for (const auto [first, end] : spans) {
            ASSERT_TRUE(set.contains(first) && set.contains(first + (end - first) / 2) &&
                        set.contains(end - 1));
            ASSERT_FALSE(set.contains(first - 1) || set.contains(end));
        }
    });
}

}  // namespace
}  // namespace backlog::test
