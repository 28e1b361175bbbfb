// Holds space accounting and evacuation against a count of a toy volume, block by block.
#include "plan_volume.h"

#include <algorithm>
#include <set>

namespace backlog::toy {
namespace {

struct Held {
    uint64_t length = 0;
    bool metadata = false;
    std::set<uint32_t> holders;
    std::set<std::pair<uint32_t, uint64_t>> files;
    std::set<uint64_t> readable;
};

std::set<uint32_t> ids_of(const backlog_holders& holders) {
    std::set<uint32_t> ids;
    for (const backlog_holder_span span : spans(holders)) {
        for (uint32_t id = span.first; id < span.end; ++id) {
            ids.insert(id);
        }
    }
    EXPECT_EQ(ids.size(), holders.count);
    return ids;
}

// An aged volume in which holder 2 is ignored, and addresses below 300 are stored twice.
struct Aged : Volume {
    explicit Aged(uint64_t seed) : Volume(seed) {
        write(trees[0][0], 0, 4, BACKLOG_METADATA);
        while (trees.size() < 12) {
            age(20, 9);
            write(trees[0][0], 0, 4, BACKLOG_METADATA);
        }
        index = indexed();
        for_each_block([&](uint32_t holder, uint64_t inode, const Block& block) {
            if (holder != ignored) {
                Held& held = extents[block.start];
                held.length = block.length;
                held.metadata = block.flags == BACKLOG_METADATA;
                held.holders.insert(holder);
                held.files.emplace(holder, inode);
                held.readable.insert(block.skip);
            }
        });
        for (uint32_t holder = 0; holder < trees.size(); ++holder) {
            families.push_back(holder / 3 % 2);
        }
        scope.families = families.data();
    }

    template <typename Wanted>
    [[nodiscard]] std::array<uint64_t, 4> sum(Wanted&& wanted) const {
        std::array<uint64_t, 4> sums{};
        for (const auto& [start, held] : extents) {
            if (wanted(held)) {
                sums[held.metadata ? 1 : 0] += held.length;
                sums[held.metadata ? 3 : 2] += held.length * (start < 300 ? 2 : 1);
            }
        }
        return sums;
    }

    uint32_t ignored = 2;
    backlog_redundancy mirror{{0, 300}, 2, 1};
    std::vector<uint32_t> families;
    backlog_scope scope{sizeof scope, nullptr, 0, &ignored, 1, &mirror, 1};
    backlog_index* index;
    std::map<uint64_t, Held> extents;
};

std::array<uint64_t, 4> parts(const backlog_amount& amount) {
    return {amount.data, amount.metadata, amount.raw_data, amount.raw_metadata};
}

template <typename Check>
void on_aged_volumes(Check&& check_volume) {
    test::for_each_seed(20, [&](uint64_t seed) {
        Aged volume(seed);
        check_volume(volume);
    });
}

Planned<backlog_space> space_of(backlog_index* index, const backlog_scope* scope) {
    return planned<backlog_space>(backlog_measure_space, index, scope, nullptr, nullptr);
}

TEST(Space, UsageAndReclaimEqualACountOfBlocks) {
    on_aged_volumes([](Aged& volume) {
        const auto space = space_of(volume.index, &volume.scope);
        ASSERT_EQ(space->holder_count, volume.trees.size());
        EXPECT_EQ(parts(space->total), volume.sum([](const Held&) { return true; }));
        for (uint32_t id = 0; id < space->holder_count; ++id) {
            EXPECT_EQ(parts(space->usage[id].referenced),
                      volume.sum([&](const Held& held) { return held.holders.contains(id); }));
            EXPECT_EQ(parts(space->usage[id].exclusive),
                      volume.sum([&](const Held& held) { return held.holders == std::set{id}; }));
        }

        std::vector<uint32_t> order(30);
        std::ranges::generate(order, [&] { return volume.below(space->holder_count); });
        std::vector<backlog_amount> freed(order.size());
        const uint64_t need = 1 + volume.below(space->total.data);
        size_t enough = 0;
        check(backlog_reclaim_in_order(space.get(), order.data(), order.size(), need, freed.data(),
                                       &enough));
        std::set<uint32_t> dropped;
        for (size_t step = 0; step < order.size(); ++step) {
            dropped.insert(order[step]);
            const auto expected = volume.sum(
                [&](const Held& held) { return std::ranges::includes(dropped, held.holders); });
            backlog_amount together{};
            check(backlog_reclaim(space.get(), order.data(), step + 1, &together));
            EXPECT_EQ(parts(together), expected);
            EXPECT_EQ(parts(freed[step]), expected);
            EXPECT_EQ(step + 1 >= enough, expected[0] + expected[1] >= need);
        }
    });
}

TEST(Space, RangesTakeEachExtentOnceAndWhole) {
    on_aged_volumes([](Aged& volume) {
        std::vector<backlog_range> ranges(60);
        std::ranges::generate(ranges, [&] {
            return backlog_range{100 + volume.below(400), volume.below(4)};
        });
        volume.scope.ranges = ranges.data();
        volume.scope.range_count = ranges.size();
        std::vector<backlog_binned_extent> seen;
        auto collect = [&](const backlog_binned_extent* extents, size_t count) {
            seen.insert(seen.end(), extents, extents + count);
        };
        Callback callback(collect);
        const auto space = planned<backlog_space>(
            backlog_measure_space, volume.index, &volume.scope,
            &decltype(callback)::call<const backlog_binned_extent*, size_t>, &callback);
        size_t next = 0;
        for (const auto& extent : volume.extents) {
            if (std::ranges::any_of(ranges, [&](backlog_range range) {
                    return range.length > 0 && range.start < extent.first + extent.second.length &&
                           extent.first < range.start + range.length;
                })) {
                ASSERT_LT(next, seen.size());
                EXPECT_EQ(seen[next].range.start, extent.first);
                EXPECT_EQ(ids_of(space->bins[seen[next++].bin].holders), extent.second.holders);
            }
        }
        EXPECT_EQ(next, seen.size());
    });
}

void expect_pinned(const Aged& volume, size_t limit) {
    using Key = std::pair<uint32_t, uint64_t>;
    std::map<Key, std::array<uint64_t, 2>> sizes;
    std::map<Key, std::set<uint32_t>> holders;
    uint64_t total = 0;
    for (const auto& [start, held] : volume.extents) {
        const uint64_t pinned = held.length - held.readable.size();
        if (held.metadata || pinned == 0) {
            continue;
        }
        std::set<Key> owners;
        for (const auto& [holder, inode] : held.files) {
            owners.emplace(volume.families[holder], inode);
            holders[{volume.families[holder], inode}].insert(holder);
        }
        for (const Key& owner : owners) {
            sizes[owner][0] += pinned;
            sizes[owner][1] += held.length;
        }
        total += held.length;
    }
    std::vector<std::pair<Key, std::array<uint64_t, 2>>> ranked(sizes.begin(), sizes.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& row) { return row.second[0]; });
    const auto got =
        planned<backlog_files>(backlog_measure_pinned, volume.index, &volume.scope, limit);
    EXPECT_EQ(got->total, ranked.size());
    EXPECT_EQ(got->size, total);
    ASSERT_EQ(got->count, std::min(limit, ranked.size()));
    for (size_t at = 0; at < got->count; ++at) {
        const backlog_file_space& row = got->files[at];
        EXPECT_EQ(std::pair(Key(row.family, row.inode), std::array{row.pinned, row.size}),
                  ranked[at]);
        EXPECT_EQ(ids_of(row.holders), holders[ranked[at].first]);
    }
}

TEST(Space, PinnedEqualsACountOfBlocks) {
    on_aged_volumes([](Aged& volume) {
        for (const size_t limit : {size_t{0}, size_t{1}, size_t{4}, SIZE_MAX}) {
            expect_pinned(volume, limit);
        }
    });
}

TEST(Space, SharingEqualsACountOfBlocks) {
    on_aged_volumes([](Aged& volume) {
        const backlog_holder_span earliest{0, 1};
        const backlog_holder_span sixth{5, 6};
        const std::vector<backlog_copies> files{{1, {&earliest, 1, 1}},
                                                {2, {&earliest, 1, 1}},
                                                {2, {&sixth, 1, 1}},
                                                {1, {&earliest, 1, 1}}};
        const std::set<std::pair<uint32_t, uint64_t>> group{{0, 1}, {0, 2}, {5, 2}};
        const auto sharing = planned<backlog_sharing>(backlog_measure_sharing, volume.index,
                                                      &volume.scope, files.data(), files.size());
        const auto touched = [&](const Held& held) {
            return std::ranges::find_first_of(held.files, group) != held.files.end();
        };
        const auto alone =
            volume.sum([&](const Held& held) { return std::ranges::includes(group, held.files); });
        EXPECT_EQ(parts(sharing->space->total), volume.sum(touched));
        EXPECT_EQ(sharing->size, volume.sum(touched)[0]);
        EXPECT_EQ(sharing->exclusive, alone[0]);
        EXPECT_EQ(sharing->raw_exclusive, alone[2]);
        EXPECT_EQ(sharing->mapped, volume.trees[0][1].size() + volume.trees[0][2].size() +
                                       volume.trees[5][2].size());

        std::map<std::pair<uint32_t, uint64_t>, uint64_t> expected;
        for (const auto& [start, held] : volume.extents) {
            for (const auto& file : held.files) {
                if (touched(held) && !group.contains(file)) {
                    expected[file] += held.length;
                }
            }
        }
        decltype(expected) got;
        for (const backlog_sharer& sharer : std::span(sharing->sharers, sharing->sharer_count)) {
            for (const uint32_t holder : ids_of(sharer.holders)) {
                EXPECT_TRUE(got.insert({{holder, sharer.inode}, sharer.size}).second);
            }
        }
        EXPECT_EQ(got, expected);
    });
}

TEST(Space, CompressedAndPreallocatedExtentsCountOnce) {
    Volume volume;
    File& file = volume.trees[0][1];
    for (uint64_t block = 0; block < 32; ++block) {
        file[block] = {500, 5, block, block, BACKLOG_COMPRESSED};
    }
    file.erase(7);
    file[50] = {600, 5, 20, 0, BACKLOG_COMPRESSED};
    volume.write(file, 100, 10, BACKLOG_PREALLOCATED);
    file[103].flags = 0;
    backlog_index* index = volume.indexed();
    const backlog_holder_span holder{0, 1};
    const backlog_copies asked{1, {&holder, 1, 1}};
    const auto sharing =
        planned<backlog_sharing>(backlog_measure_sharing, index, nullptr, &asked, size_t{1});
    EXPECT_EQ((std::array{sharing->size, sharing->compressed, sharing->preallocated}),
              (std::array<uint64_t, 3>{20, 10, 9}));
    EXPECT_EQ(planned<backlog_files>(backlog_measure_pinned, index, nullptr, size_t{1})->pinned, 4);
}

TEST(Space, RefusesBadArguments) {
    Aged volume(1);
    const auto space = space_of(volume.index, nullptr);
    backlog_amount freed{};
    const uint32_t unknown = 9999;
    EXPECT_EQ(backlog_reclaim(space.get(), &unknown, 1, &freed), BACKLOG_INVALID);
    EXPECT_EQ(backlog_reclaim(space.get(), nullptr, 1, &freed), BACKLOG_INVALID);
    volume.mirror.data_stripes = 0;
    EXPECT_THROW(space_of(volume.index, &volume.scope), Error);
    const backlog_scope unsized{};
    EXPECT_THROW(space_of(volume.index, &unsized), Error);
}

TEST(Evacuation, EmptiesTheRangeIntoFreeSpace) {
    on_aged_volumes([](Aged& volume) {
        const backlog_range range{volume.extents.rbegin()->first - 120, UINT64_MAX};
        std::vector<backlog_range> free{{range.start + 1000, 100000}};
        const auto plan_for = [&] {
            return planned<backlog_evacuation>(backlog_plan_evacuation, volume.index, range,
                                               free.data(), free.size());
        };
        const auto refused = plan_for();
        EXPECT_EQ(refused->unplaced, refused->length);
        EXPECT_EQ(refused->move_count, 0);

        free = {{0, 10}, {11, 30}, {42, 9}, {52, 48}, {range.start + 1000, 100000}};
        const uint64_t before = space_of(volume.index, nullptr)->total.data;
        const auto plan = plan_for();
        ASSERT_EQ(plan->unplaced > 0, plan->move_count == 0);
        EXPECT_TRUE(plan->length > 80 || plan->unplaced == 0);
        if (plan->unplaced > 0) {
            EXPECT_GE(plan->unplaced + 97, plan->length);
            return;
        }
        check(backlog_move_extents(volume.index, plan->moves, plan->move_count));
        EXPECT_EQ(space_of(volume.index, nullptr)->total.data, before);
        EXPECT_EQ(plan_for()->length, 0);
        for (const auto& moved : std::span(plan->references, plan->reference_count)) {
            const backlog_range target{moved.target, moved.mapping.length};
            EXPECT_TRUE(std::ranges::any_of(free, [&](backlog_range hole) {
                return hole.start <= target.start &&
                       target.start + target.length <= hole.start + hole.length;
            }));
            bool found = false;
            query(volume.index, {&target, 1}, 0, [&](const backlog_answer& answer) {
                found |= answer.inode == moved.inode && answer.offset == moved.mapping.offset &&
                         backlog_holder_set_size(answer.holders) == moved.holders.count;
            });
            EXPECT_TRUE(found);
        }
    });
}

}  // namespace
}  // namespace backlog::toy
