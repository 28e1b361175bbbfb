/*
 * Reading a btrfs volume's data, to find the sectors that fail to read or fail their checksum.
 *
 * Read this first
 *
 *   What is read  Every copy of the data that has a checksum or that a file has written, once
 *                 however many share it. Tree blocks, parity and missing devices are not.
 *   A busy volume A sector is bad only if its extent is still in use after it was read. The scan
 *                 then refreshes the handle, so that backlog_btrfs_damage() names the right owners.
 */
#ifndef BACKLOG_BTRFS_SCAN_H
#define BACKLOG_BTRFS_SCAN_H

#include <backlog/btrfs_damage.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct backlog_btrfs_scanned {
    const backlog_btrfs_range* bad; /* Physical, in order, and apart. */
    size_t bad_count;
    uint64_t checked;     /* Logical bytes that have a checksum. */
    uint64_t unchecked;   /* Those that have none, and could only fail to read. */
    uint64_t raw_read;    /* The bytes of all their copies that were read, or tried. */
    uint64_t raw_missing; /* Those on devices that are not at hand. */
} backlog_btrfs_scanned;

/* Scans the extents of the files at or under the paths, or with none, the whole volume. */
backlog_status backlog_btrfs_scan(backlog_btrfs* volume, const char* const* paths, size_t count,
                                  backlog_btrfs_scanned** scanned);

/* Accepts null. */
void backlog_btrfs_scanned_free(backlog_btrfs_scanned* scanned);

#ifdef __cplusplus
}
#endif

#endif
