// Maps logical addresses to devices and back, for every RAID profile.
//
// A chunk has one stripe on each of several devices. A striped chunk is cut into rows, each of one
// cell per stripe; a row's cells hold consecutive data, then parity. Chunks never overlap.
#pragma once

#include "btrfs/disk/format.h"

#include <functional>
#include <vector>

namespace backlog::btrfs {

inline constexpr uint64_t cell_bytes = 65536;

struct Stripe {
    uint64_t device = 0;
    uint64_t offset = 0;

    bool operator==(const Stripe&) const = default;
};

// Bytes that are contiguous both logically and on one device.
struct Place {
    uint64_t logical = 0;
    uint64_t device = 0;
    uint64_t physical = 0;
    uint64_t length = 0;
};

struct Chunk {
    uint64_t start = 0;
    uint64_t length = 0;
    uint64_t type = 0;  // BTRFS_BLOCK_GROUP_* flags.
    std::vector<Stripe> stripes;

    bool operator==(const Chunk&) const = default;

    [[nodiscard]] uint64_t end() const { return start + length; }
    // Plain copies of each byte, and cells of parity and of distinct data in a row.
    [[nodiscard]] size_t copies() const;
    [[nodiscard]] size_t parity_cells() const;
    [[nodiscard]] size_t data_cells() const { return stripes.size() / copies() - parity_cells(); }
    [[nodiscard]] uint64_t row_bytes() const { return data_cells() * cell_bytes; }
    // What the chunk takes from each stripe's device.
    [[nodiscard]] uint64_t stripe_bytes() const { return length / data_cells(); }

    // Which cell of a row a stripe holds: data below data_cells(), then P, then Q. And the reverse.
    [[nodiscard]] size_t cell_of(size_t stripe, uint64_t row) const;
    [[nodiscard]] size_t stripe_of(size_t cell, uint64_t row, size_t copy = 0) const;

    // Where one copy of `logical` is, and how far it goes on contiguously.
    [[nodiscard]] Place locate(uint64_t logical, size_t copy) const;

    // Visits the parts of the logical range [first, end) that one stripe holds as data.
    void for_each_place(size_t stripe, uint64_t first, uint64_t end,
                        const std::function<void(const Place&)>& visit) const;

    // Throws unless the numbers fit the profile. The functions above rely on that.
    void validate() const;
};

// A device as the chunk tree records it.
struct DeviceItem {
    uint64_t id = 0;
    uint64_t total_bytes = 0;
    uint64_t allocated_bytes = 0;
    Uuid uuid{};

    bool operator==(const DeviceItem&) const = default;
};

class ChunkMap {
public:
    bool operator==(const ChunkMap&) const = default;

    // The chunks in a superblock's array.
    static ChunkMap from_system_array(Bytes array);

    // Takes an item of the chunk tree. Chunks must come in address order.
    void add_item(const Key& key, Bytes item);
    void add(Chunk chunk);

    [[nodiscard]] const std::vector<Chunk>& chunks() const { return chunks_; }
    [[nodiscard]] const std::vector<DeviceItem>& devices() const { return devices_; }
    [[nodiscard]] const Chunk* find(uint64_t logical) const;
    [[nodiscard]] const DeviceItem* find_device(uint64_t id) const;
    // For an id that a user gave: throws, listing the others, if there is no such device.
    [[nodiscard]] const DeviceItem& device(uint64_t id) const;
    [[nodiscard]] std::span<const Chunk> overlapping(uint64_t first, uint64_t end) const;

    [[nodiscard]] std::string encode() const;
    static ChunkMap decode(Bytes bytes);

private:
    std::vector<Chunk> chunks_;
    std::vector<DeviceItem> devices_;
};

}  // namespace backlog::btrfs
