// The four checksums of btrfs, from libraries that choose the processor's instructions at run time.
#include "btrfs/disk/checksum.h"

#include "base/late_library.h"

#include <gcrypt.h>
#include <isa-l/crc.h>
#include <xxhash.h>
#include <cassert>

#define GCRYPT(function) BACKLOG_LATE("libgcrypt.so.20", function)

namespace backlog::btrfs {
namespace {

constexpr std::array<size_t, 4> checksum_bytes{4, 8, 32, 32};

void digest(int algorithm, Bytes content, Checksum& result) {
    [[maybe_unused]] static const char* const started = GCRYPT(gcry_check_version)(nullptr);
    GCRYPT(gcry_md_hash_buffer)(algorithm, result.data(), content.data(), content.size());
}

#ifdef __x86_64__
[[gnu::target("avx")]] void clear_upper_halves() {
    __builtin_ia32_vzeroupper();
}
#endif

// ISA-L 2.30 returns with the upper halves of the vector registers in use. Until they are cleared,
// an Intel processor pays about 100 ns at each change between SSE and AVX code, all over the
// program.
uint32_t crc32c(Bytes content) {
    auto* first = reinterpret_cast<unsigned char*>(const_cast<char*>(content.data()));
    const uint32_t crc = ~crc32_iscsi(first, static_cast<int>(content.size()), ~0U);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx") != 0) {
        clear_upper_halves();
    }
#endif
    return crc;
}

Checksum checksum_of(uint16_t type, Bytes content) {
    assert(is_known_checksum(type));
    Checksum result{};
    if (type == BTRFS_CSUM_TYPE_CRC32) {
        const uint32_t crc = htole32(crc32c(content));
        std::memcpy(result.data(), &crc, sizeof crc);
    } else if (type == BTRFS_CSUM_TYPE_XXHASH) {
        const uint64_t hash = htole64(XXH64(content.data(), content.size(), 0));
        std::memcpy(result.data(), &hash, sizeof hash);
    } else {
        digest(type == BTRFS_CSUM_TYPE_SHA256 ? GCRY_MD_SHA256 : GCRY_MD_BLAKE2B_256, content,
               result);
    }
    return result;
}

}  // namespace

bool is_known_checksum(uint16_t type) {
    return type < checksum_bytes.size();
}

size_t checksum_width(uint16_t type) {
    return checksum_bytes.at(type);
}

Checksum compute_checksum(uint16_t type, Bytes block) {
    return checksum_of(type, block.substr(BTRFS_CSUM_SIZE));
}

bool data_matches(uint16_t type, Bytes sector, Bytes stored) {
    return std::memcmp(checksum_of(type, sector).data(), stored.data(), checksum_bytes[type]) == 0;
}

bool checksum_matches(uint16_t type, Bytes block) {
    return data_matches(type, block.substr(BTRFS_CSUM_SIZE), block);
}

}  // namespace backlog::btrfs
