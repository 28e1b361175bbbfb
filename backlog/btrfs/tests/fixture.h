// A forged volume with an index beside it, and a brute-force account of what must be answered.
#pragma once

#include "btrfs/tests/forge.h"

#include <backlog/btrfs.hpp>

#include <gtest/gtest.h>
#include <random>
#include <set>

namespace backlog::btrfs::testing {

// One line of text for each data reference of each subvolume, with all its paths.
using Listing = std::multiset<std::string>;

[[nodiscard]] Listing expected_listing(const Forge& forge);
[[nodiscard]] Listing listing(backlog_btrfs* volume);
[[nodiscard]] uint64_t count_differences(backlog_btrfs* volume);

// The number in an environment variable, or else `usual`.
[[nodiscard]] uint64_t setting(const char* name, uint64_t usual);

class ForgedVolume : public ::testing::Test {
protected:
    ForgedVolume();
    ~ForgedVolume() override;

    // Opens the image, or `source`, with the index in `database`. Throws what the library returns.
    [[nodiscard]] VolumeHandle open(uint32_t flags = 0, const std::string& source = "");
    // The error that open() must end in.
    [[nodiscard]] Error refusal();
    [[nodiscard]] bool noticed(Bytes words) const;

    uint64_t below(uint64_t limit) { return random() % limit; }
    // Random writes, links, renames and deletions.
    void churn(ForgedSubvolume& subvolume, int steps);
    // Makes subvolume 256 and read-only snapshots of it, from 257 up, and commits.
    void populate(int snapshots);

    std::mt19937_64 random;
    std::string folder;
    std::string database;
    Forge forge;
    std::vector<std::string> notices;
    // Hears the stage and how much of it is done, and returns whether to go on.
    std::function<bool(Bytes, uint64_t)> on_progress;
};

}  // namespace backlog::btrfs::testing
