// Variable-length integers and byte strings, for the manifest and the commit records.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/core.h"
#include "base/fail.h"

namespace backlog {

using Bytes = std::vector<uint8_t>;

class Encoder {
public:
    template <typename... Numbers>
    void put(Numbers... numbers) {
        (put_one(static_cast<uint64_t>(numbers)), ...);
    }

    void put_bytes(std::span<const uint8_t> bytes) {
        put(bytes.size());
        bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    }

    Bytes take() { return std::move(bytes_); }

private:
    void put_one(uint64_t number) {
        uint8_t digits[BL_VARINT_BYTES_MAX];
        bytes_.insert(bytes_.end(), digits, bl_store_varint(digits, number));
    }

    Bytes bytes_;
};

// Reports anything unexpected as damage to the file at `path`.
class Decoder {
public:
    Decoder(std::span<const uint8_t> bytes, std::string path)
        : rest_(bytes), path_(std::move(path)) {}

    template <typename Number = uint64_t>
    Number get() {
        uint64_t number = 0;
        const uint8_t* after = bl_load_varint(rest_.data(), rest_.data() + rest_.size(), &number);
        require(after != nullptr, "it ends in the middle of a record");
        rest_ = rest_.subspan(after - rest_.data());
        return static_cast<Number>(number);
    }

    // The length of a list, each of whose items takes a byte or more.
    size_t get_count() {
        const uint64_t count = get();
        require(count <= rest_.size(), "a list is longer than its record");
        return count;
    }

    std::span<const uint8_t> get_bytes() {
        const size_t count = get_count();
        const auto bytes = rest_.first(count);
        rest_ = rest_.subspan(count);
        return bytes;
    }

    void require(bool holds, const char* otherwise) const {
        if (!holds) {
            fail_damaged(path_, otherwise);
        }
    }

    void require_end() const { require(rest_.empty(), "a record has bytes left over"); }

private:
    std::span<const uint8_t> rest_;
    std::string path_;
};

}  // namespace backlog
