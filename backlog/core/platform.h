/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * All that the core takes from its surroundings: integer types and XXH64. The core allocates
 * nothing, never recurses, uses no floating point and keeps its frames small, so that the Linux
 * kernel compiles it unchanged.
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

#endif
