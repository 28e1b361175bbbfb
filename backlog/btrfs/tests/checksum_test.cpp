// What a checksum leaves behind in the processor.
#include "btrfs/disk/checksum.h"

#include <gtest/gtest.h>

namespace backlog::btrfs {
namespace {

#ifdef __x86_64__
TEST(Checksums, LeaveTheUpperHalvesOfTheVectorRegistersClear) {
    if (__builtin_cpu_supports("avx") == 0) {
        GTEST_SKIP() << "this processor has no AVX";
    }
    const std::string block(16384, 'x');
    std::array<uint64_t, 2> upper{};
    __asm__ volatile("vpcmpeqb %%xmm0, %%xmm0, %%xmm0; vinsertf128 $1, %%xmm0, %%ymm7, %%ymm7"
                     :
                     :
                     : "xmm0", "xmm7");
    std::ignore = compute_checksum(BTRFS_CSUM_TYPE_CRC32, block);
    __asm__ volatile("vextractf128 $1, %%ymm7, %0" : "=m"(upper));
    EXPECT_EQ(upper[0] | upper[1], 0U);
}
#endif

}  // namespace
}  // namespace backlog::btrfs
