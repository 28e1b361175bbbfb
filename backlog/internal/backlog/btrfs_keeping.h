/* For a caller that keeps a handle open between questions. */
#ifndef BACKLOG_BTRFS_KEEPING_H
#define BACKLOG_BTRFS_KEEPING_H

#include <backlog/btrfs.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * 1 if opening the volume again would give the same answers, with nothing to say about them. It has
 * a mounted volume commit as a refresh would. After a 0, refresh the handle or close it.
 */
int backlog_btrfs_is_current(backlog_btrfs* volume);

#ifdef __cplusplus
}
#endif

#endif
