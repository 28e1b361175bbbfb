// What the headers promise to programs of other releases, and to careless ones.
#include "btrfs/tests/fixture.h"

#include <cstring>
#include <numeric>

namespace backlog::btrfs::testing {
namespace {

constexpr uint8_t poison = 0xa5;

// A growable struct as another release lays it out: `size` bytes of it, and then poison.
template <typename Struct>
class OfRelease {
public:
    OfRelease(Struct value, size_t size) : size_(size) {
        value.size = static_cast<uint32_t>(size);
        bytes_.fill(poison);
        std::memset(bytes_.data(), 0, size);
        std::memcpy(bytes_.data(), &value, std::min(size, sizeof value));
    }

    Struct* get() { return reinterpret_cast<Struct*>(bytes_.data()); }
    uint8_t& last_byte() { return bytes_[size_ - 1]; }
    [[nodiscard]] bool kept_within_size() const {
        return std::all_of(bytes_.begin() + size_, bytes_.end(),
                           [](uint8_t byte) { return byte == poison; });
    }

private:
    size_t size_;
    alignas(Struct) std::array<uint8_t, sizeof(Struct) + 32> bytes_{};
};

// Every shorter and longer struct gets the fields that it has, and nothing past them.
template <typename Struct, typename Fill>
void expect_any_size_filled(Fill fill) {
    OfRelease<Struct> current({}, sizeof(Struct));
    ASSERT_EQ(fill(current.get()), BACKLOG_OK);
    for (size_t size = 8; size <= sizeof(Struct) + 16; size += 8) {
        OfRelease<Struct> other({}, size);
        ASSERT_EQ(fill(other.get()), BACKLOG_OK) << size;
        EXPECT_EQ(other.get()->size, size);
        EXPECT_TRUE(other.kept_within_size()) << size;
        EXPECT_EQ(std::memcmp(&other.get()->size + 1, &current.get()->size + 1, 4), 0) << size;
        EXPECT_TRUE(size <= sizeof(Struct) || other.last_byte() == 0) << size;
    }
    Struct unset{};
    EXPECT_EQ(fill(&unset), BACKLOG_INVALID);
    EXPECT_EQ(fill(nullptr), BACKLOG_INVALID);
}

using Promises = ForgedVolume;

TEST_F(Promises, ResultsFitTheStructOfAnyRelease) {
    populate(2);
    const VolumeHandle handle = open();
    backlog_btrfs* volume = handle.get();
    expect_any_size_filled<backlog_stats>(
        [&](auto out) { return backlog_get_stats(backlog_btrfs_index(volume), out); });
    expect_any_size_filled<backlog_btrfs_summary>(
        [&](auto out) { return backlog_btrfs_get_summary(volume, out); });
    expect_any_size_filled<backlog_btrfs_verification>(
        [&](auto out) { return backlog_btrfs_verify(volume, nullptr, nullptr, out); });
    expect_any_size_filled<backlog_btrfs_freed>(
        [&](auto out) { return backlog_btrfs_reclaim(volume, nullptr, 0, out); });
}

TEST_F(Promises, IndexOptionsOfAnEarlierReleaseGetDefaults) {
    for (size_t size = 8; size < sizeof(backlog_options); size += 8) {
        OfRelease<backlog_options> options({.flags = BACKLOG_OPEN_CREATE}, size);
        backlog_index* index = nullptr;
        check(backlog_open((folder + "/plain").c_str(), options.get(), &index));
        const IndexHandle handle(index);
        // With poison for its budget, the write store could not be allocated.
        const backlog_reference reference{.start = size, .length = 1};
        EXPECT_EQ(backlog_add(index, &reference, 1), BACKLOG_OK) << size;
    }
}

TEST_F(Promises, VolumeOptionsOfAnyReleaseAreTakenOrRefused) {
    populate(1);
    static_cast<void>(open());
    const auto try_open = [&](const backlog_btrfs_options* options) {
        backlog_btrfs* volume = nullptr;
        const backlog_status status = backlog_btrfs_open(database.c_str(), options, &volume);
        backlog_btrfs_close(volume);
        return status;
    };
    // Poison that was read would be a wild pointer.
    for (size_t size = 8; size <= sizeof(backlog_btrfs_options) + 16; size += 8) {
        EXPECT_EQ(try_open(OfRelease<backlog_btrfs_options>({}, size).get()), BACKLOG_OK) << size;
    }
    EXPECT_EQ(try_open(OfRelease<backlog_btrfs_options>({}, 10).get()), BACKLOG_INVALID);
    OfRelease<backlog_btrfs_options> later({}, sizeof(backlog_btrfs_options) + 8);
    later.last_byte() = 1;
    EXPECT_EQ(try_open(later.get()), BACKLOG_UNSUPPORTED);
    const backlog_btrfs_options flagged{.size = sizeof flagged, .flags = 1U << 31};
    EXPECT_EQ(try_open(&flagged), BACKLOG_UNSUPPORTED);
}

TEST_F(Promises, ACallbackCannotPullTheViewAway) {
    populate(1);
    const VolumeHandle volume = open();
    size_t visits = 0;
    auto visit = [&](const backlog_btrfs_owner* /*owner*/) {
        ++visits;
        EXPECT_EQ(backlog_btrfs_refresh(volume.get()), BACKLOG_INVALID);
        EXPECT_EQ(backlog_btrfs_compact(volume.get()), BACKLOG_INVALID);
    };
    Callback callback(visit);
    const backlog_btrfs_range all{BACKLOG_BTRFS_LOGICAL, 0, UINT64_MAX};
    callback.finish(
        backlog_btrfs_owners(volume.get(), &all, 1, 0, decltype(callback)::call, &callback));
    EXPECT_GT(visits, 0U);
    EXPECT_EQ(backlog_btrfs_refresh(volume.get()), BACKLOG_OK);
}

TEST_F(Promises, DeletingEverySubvolumeFreesEveryExtentOnce) {
    populate(3);
    const VolumeHandle volume = open();
    std::map<uint64_t, uint64_t> data;
    std::map<uint64_t, uint64_t> metadata;
    query(backlog_btrfs_index(volume.get()), {&every_address, 1}, 0, [&](const auto& answer) {
        ((answer.flags & BACKLOG_METADATA) != 0 ? metadata : data)[answer.start] = answer.length;
    });
    const auto sum = [](const auto& extents) {
        return std::accumulate(extents.begin(), extents.end(), uint64_t{0},
                               [](uint64_t total, auto extent) { return total + extent.second; });
    };
    std::vector<uint32_t> all(backlog_btrfs_subvolume_count(volume.get()));
    std::iota(all.begin(), all.end(), 0);
    backlog_btrfs_freed freed{.size = sizeof freed};
    check(backlog_btrfs_reclaim(volume.get(), all.data(), all.size(), &freed));
    EXPECT_GT(freed.data, 0U);
    EXPECT_EQ(freed.data, sum(data));
    EXPECT_EQ(freed.metadata, sum(metadata));

    const auto stranger = static_cast<uint32_t>(all.size());
    EXPECT_EQ(backlog_btrfs_reclaim(volume.get(), &stranger, 1, &freed), BACKLOG_INVALID);
}

}  // namespace
}  // namespace backlog::btrfs::testing
