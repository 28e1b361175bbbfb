// An index that goes past lost tree blocks: what it refuses, and that it leaves nothing behind.
#include "btrfs/tests/fixture.h"

#include <backlog/btrfs_damage.h>
#include <backlog/btrfs_space.h>

namespace backlog::btrfs::testing {
namespace {

using PartialIndex = ForgedVolume;

bool is_incomplete(backlog_btrfs* volume) {
    return (summary(volume).conditions & BACKLOG_BTRFS_CONDITION_INCOMPLETE) != 0;
}

TEST_F(PartialIndex, ServesOnlyOwnersAndIsWholeAgainAfterARepair) {
    populate(2);
    EXPECT_FALSE(is_incomplete(open(BACKLOG_BTRFS_OPEN_PARTIAL).get()));
    const Listing before = expected_listing(forge);
    churn(forge.subvolumes[256], 20);
    forge.commit();
    const uint64_t address = forge.root(256).pointer.address;
    const auto flip = [](std::string& block) { block[offsetof(RawHeader, fsid)] ^= 1; };
    forge.tamper(address, flip);

    const VolumeHandle volume = open(BACKLOG_BTRFS_OPEN_PARTIAL);
    EXPECT_TRUE(is_incomplete(volume.get()));
    std::vector<uint64_t> lost;
    auto note = [&](const backlog_btrfs_loss* loss) { lost.push_back(loss->address); };
    Callback callback(note);
    callback.finish(backlog_btrfs_losses(volume.get(), decltype(callback)::call, &callback));
    EXPECT_EQ(lost, std::vector{address});

    backlog_space* space = nullptr;
    const backlog_btrfs_rules rules{.size = sizeof rules};
    backlog_btrfs_candidates* candidates = nullptr;
    EXPECT_EQ(backlog_btrfs_measure_space(volume.get(), &space), BACKLOG_DAMAGED);
    EXPECT_EQ(backlog_btrfs_list_candidates(volume.get(), &rules, &candidates), BACKLOG_DAMAGED);
    EXPECT_EQ(backlog_btrfs_compact(volume.get()), BACKLOG_DAMAGED);
    EXPECT_EQ(listing(open(BACKLOG_BTRFS_OPEN_NO_REFRESH).get()), before);

    forge.tamper(address, flip);
    check(backlog_btrfs_refresh(volume.get()));
    EXPECT_FALSE(is_incomplete(volume.get()));
    EXPECT_EQ(listing(volume.get()), expected_listing(forge));
}

}  // namespace
}  // namespace backlog::btrfs::testing
