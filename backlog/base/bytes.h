// Packs and unpacks the library's own stored values. Integers are LEB128 varints unless they are
// called fixed, which are 8 bytes, little-endian. Reading past the end is an error, never a crash.
#pragma once

#include "core/bits.h"

#include <backlog/backlog.hpp>

#include <endian.h>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace backlog::btrfs {

using Bytes = std::string_view;
using Uuid = std::array<uint8_t, 16>;

// Small differences of either sign become small numbers.
inline uint64_t zigzag(uint64_t difference) {
    return (difference << 1) ^ (0 - (difference >> 63));
}
inline uint64_t unzigzag(uint64_t code) {
    return (code >> 1) ^ (0 - (code & 1));
}

// Unchecked, for hot loops: the caller provides BL_VARINT_BYTES_MAX bytes. Returns the new end.
inline char* put_varint(char* out, uint64_t value) {
    return reinterpret_cast<char*>(bl_store_varint(reinterpret_cast<uint8_t*>(out), value));
}

class ByteWriter {
public:
    void varint(uint64_t value) {
        std::array<char, BL_VARINT_BYTES_MAX> buffer{};
        bytes_.append(buffer.data(), put_varint(buffer.data(), value));
    }
    void fixed(uint64_t value) {
        value = htole64(value);
        raw({reinterpret_cast<const char*>(&value), sizeof value});
    }
    void uuid(const Uuid& value) {
        raw({reinterpret_cast<const char*>(value.data()), value.size()});
    }
    void text(Bytes value) {
        varint(value.size());
        raw(value);
    }
    void raw(Bytes value) { bytes_.append(value); }

    [[nodiscard]] std::string take() { return std::move(bytes_); }

private:
    std::string bytes_;
};

class ByteReader {
public:
    explicit ByteReader(Bytes bytes) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    [[nodiscard]] bool done() const { return at_ == end_; }
    [[nodiscard]] Bytes unread() const { return {at_, end_}; }

    [[gnu::always_inline]] uint8_t byte() {
        if (done()) [[unlikely]] {
            malformed();
        }
        return static_cast<uint8_t>(*at_++);
    }
    [[gnu::always_inline]] uint64_t varint() {
        if (!done() && static_cast<uint8_t>(*at_) < 0x80) [[likely]] {
            return static_cast<uint8_t>(*at_++);
        }
        uint64_t value = 0;
        const uint8_t* after = bl_load_varint(reinterpret_cast<const uint8_t*>(at_),
                                              reinterpret_cast<const uint8_t*>(end_), &value);
        if (after == nullptr) [[unlikely]] {
            malformed();
        }
        at_ = reinterpret_cast<const char*>(after);
        return value;
    }
    // The number of things that follow, each of at least one byte.
    size_t count() {
        const uint64_t value = varint();
        if (value > static_cast<size_t>(end_ - at_)) [[unlikely]] {
            malformed();
        }
        return value;
    }
    uint64_t fixed() {
        uint64_t value = 0;
        std::memcpy(&value, raw(sizeof value).data(), sizeof value);
        return le64toh(value);
    }
    Uuid uuid() {
        Uuid value{};
        std::memcpy(value.data(), raw(value.size()).data(), value.size());
        return value;
    }
    Bytes text() { return raw(varint()); }
    Bytes raw(size_t length) {
        if (length > static_cast<size_t>(end_ - at_)) [[unlikely]] {
            malformed();
        }
        at_ += length;
        return {at_ - length, length};
    }
    Bytes rest() { return raw(end_ - at_); }

    [[noreturn, gnu::cold, gnu::noinline]] static void malformed() {
        throw Error(BACKLOG_DAMAGED, "the catalog holds a malformed value");
    }

private:
    const char* at_;
    const char* end_;
};

}  // namespace backlog::btrfs
