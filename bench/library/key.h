// The peers' key: block, inode, offset, checkpoint and kind in 16 bytes, most significant
// first. It is cut to fit this workload, with its one line, where Backlog takes any 64-bit values.
#pragma once

#include <endian.h>

#include <array>
#include <cstring>

#include "workload.h"

namespace bench {

struct Key {
    using Bytes = std::array<char, 16>;
    static constexpr size_t block_prefix_bytes = 4;

    uint64_t high = 0;
    uint64_t low = 0;

    static Key of(const Update& update, uint32_t checkpoint) {
        return {uint64_t{update.block} << 32 | update.inode,
                uint64_t{update.offset} << 32 | checkpoint << 1 | (update.removes ? 1 : 0)};
    }
    static Key first_of_block(uint64_t block) { return {block << 32}; }

    static Key decode(const void* bytes) {
        uint64_t words[2];
        std::memcpy(words, bytes, sizeof words);
        return {be64toh(words[0]), be64toh(words[1])};
    }
    [[nodiscard]] Bytes encode() const {
        const uint64_t words[2] = {htobe64(high), htobe64(low)};
        Bytes bytes;
        std::memcpy(bytes.data(), words, sizeof words);
        return bytes;
    }

    [[nodiscard]] uint32_t block() const { return static_cast<uint32_t>(high >> 32); }
    [[nodiscard]] uint32_t inode() const { return static_cast<uint32_t>(high); }
    [[nodiscard]] uint32_t offset() const { return static_cast<uint32_t>(low >> 32); }
    [[nodiscard]] uint32_t checkpoint() const { return static_cast<uint16_t>(low) >> 1; }
    [[nodiscard]] bool removes() const { return (low & 1) != 0; }

    // Adds the reference of an add's key, removed at checkpoint `to`, or never if that is 0.
    void add_to(Digest& digest, uint32_t to) const {
        digest.add(block(), inode(), offset(), checkpoint() - 1,
                   to == 0 ? checkpoint_count + 1 : to - 1);
    }

    auto operator<=>(const Key&) const = default;
};

}  // namespace bench
