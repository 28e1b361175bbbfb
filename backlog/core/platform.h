/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * All that the core takes from its surroundings, apart from memory.h's two calls: integer types and
 * XXH64. The core never recurses, uses no floating point and keeps its frames small, so that the
 * Linux kernel compiles it unchanged.
 */
#ifndef BL_PLATFORM_H
#define BL_PLATFORM_H

#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/types.h>
#include <linux/xxhash.h>
#define bl_xxh64 xxh64
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>
#define bl_xxh64 XXH64
#endif

/*
 * Marks one of the few functions where the time goes. Where the toolchain can, it is also compiled
 * for AVX2 and BMI2, and the processor chooses when the program starts. The kernel, and the
 * sanitizer builds that the tests also run, get the portable form alone.
 */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(__SANITIZE_THREAD__)
#define BL_HOT __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
/* Marks a function that uses intrinsics. Only vectors.h has any. */
#define BL_AVX2 __attribute__((target("arch=x86-64-v3")))
#define bl_has_avx2() __builtin_cpu_supports("x86-64-v3")
#else
#define BL_HOT
#endif

/* Arrays for vector instructions begin at a cache line. */
#define BL_LINE_BYTES 64
#define BL_ALIGNED __attribute__((aligned(BL_LINE_BYTES)))

/*
 * Where speculative store bypass is off, as in many virtual machines, a load waits until the
 * addresses of all earlier stores are known. So a hot loop whose stores go where its loads say
 * takes this many items at a time, and does the loads for all of them first.
 */
#define BL_STRIDE 8

#endif
