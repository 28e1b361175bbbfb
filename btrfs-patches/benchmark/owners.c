/*
 * Runs in the guest, in the top directory of a recorded volume.
 *
 *   owners age FROM TO           makes the snapshots FROM + 1 to TO of a subvolume of small files
 *   owners time KNOB SIZE SKIP   times LOGICAL_INO_V2 with a buffer of SIZE, as KNOB says index and
 *                                walk, on any extents but the one at SKIP
 *
 * The second prints the nanoseconds of a lookup each way, less those of a call that does nothing;
 * the mean number of owners; and the address that has most.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <linux/fs.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { FILES = 5000, CHANGED = 10, ASKED = 500, ROUNDS = 5, EXTENTS_MAX = 1 << 20 };

static int checked(int result, const char* what) {
    if (result < 0) {
        err(1, "%s", what);
    }
    return result;
}

static void write_file(long number) {
    static const char block[4096];
    char name[32];

    snprintf(name, sizeof name, "live/%ld", number);
    const int file = checked(open(name, O_WRONLY | O_CREAT, 0600), name);
    checked((int)write(file, block, sizeof block), name);
    close(file);
}

static void age(int top, long from, long to) {
    srandom((unsigned)from);
    if (access("live", F_OK) != 0) {
        struct btrfs_ioctl_vol_args create = {.name = "live"};

        checked(ioctl(top, BTRFS_IOC_SUBVOL_CREATE, &create), "live");
        for (long number = 0; number < FILES; number++) {
            write_file(number);
        }
    }
    struct btrfs_ioctl_vol_args_v2 snapshot = {.fd = checked(open("live", O_RDONLY), "live"),
                                               .flags = BTRFS_SUBVOL_RDONLY};
    while (from++ < to) {
        for (int changed = 0; changed < CHANGED; changed++) {
            write_file(random() % FILES);
        }
        snprintf(snapshot.name, sizeof snapshot.name, "%ld", from);
        checked(ioctl(top, BTRFS_IOC_SNAP_CREATE_V2, &snapshot), snapshot.name);
    }
    checked(ioctl(top, BTRFS_IOC_SYNC), "commit");
}

/* With skinny metadata, as mkfs makes it, only data has items of this type. */
static size_t list_extents(int top, uint64_t skipped, uint64_t* starts) {
    struct btrfs_ioctl_search_args search = {.key = {.tree_id = BTRFS_EXTENT_TREE_OBJECTID,
                                                     .max_objectid = UINT64_MAX,
                                                     .max_offset = UINT64_MAX,
                                                     .max_transid = UINT64_MAX,
                                                     .max_type = UINT8_MAX}};
    size_t count = 0;

    do {
        search.key.nr_items = UINT32_MAX;
        checked(ioctl(top, BTRFS_IOC_TREE_SEARCH, &search), "search");
        for (size_t item = 0, at = 0; item < search.key.nr_items && count < EXTENTS_MAX; item++) {
            struct btrfs_ioctl_search_header header;

            memcpy(&header, search.buf + at, sizeof header);
            starts[count] = header.objectid;
            count += header.type == BTRFS_EXTENT_ITEM_KEY && header.objectid != skipped;
            search.key.min_objectid = header.objectid + 1;
            at += sizeof header + header.len;
        }
    } while (search.key.nr_items > 0 && count < EXTENTS_MAX);
    return count;
}

static double now(void) {
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

struct pass {
    double nanoseconds;
    uint64_t owners;
    uint64_t sum; /* Of the answers, in any order. */
    uint64_t busiest;
};

/* With no `mode`, the calls do nothing. */
static struct pass ask(int top, const char* knob, const char* mode, const uint64_t* asked,
                       struct btrfs_data_container* reply, size_t size) {
    struct pass pass = {0};
    uint32_t most = 0;

    if (mode) {
        const int file = checked(open(knob, O_WRONLY), knob);

        checked((int)write(file, mode, strlen(mode)), knob);
        close(file);
    }
    for (size_t index = 0; index < ASKED; index++) {
        struct btrfs_ioctl_logical_ino_args call = {
            .logical = asked[index], .size = size, .inodes = (uintptr_t)reply};
        const double start = now();

        checked(ioctl(top, mode ? BTRFS_IOC_LOGICAL_INO_V2 : FS_IOC_GETVERSION, &call), "lookup");
        pass.nanoseconds += (now() - start) / ASKED;
        for (uint32_t word = 0; word < reply->elem_cnt; word += 3, pass.owners++) {
            pass.sum += (reply->val[word] ^ asked[index] ^ reply->val[word + 1] << 40) *
                        (2 * reply->val[word + 2] + 1);
        }
        if (reply->elem_cnt > most) {
            most = reply->elem_cnt;
            pass.busiest = asked[index];
        }
    }
    return pass;
}

static void time_lookups(int top, const char* knob, size_t size, uint64_t skipped) {
    static uint64_t starts[EXTENTS_MAX];
    static const char* const modes[] = {NULL, "walk", "index"};
    struct btrfs_data_container* reply = calloc(1, size);
    const size_t count = list_extents(top, skipped, starts);
    uint64_t asked[ASKED];
    struct pass best[3];

    if (!reply || count == 0) {
        errx(1, "there is no memory, or no extent");
    }
    for (size_t index = 0; index < ASKED; index++) {
        asked[index] = starts[(size_t)random() % count];
    }
    for (int turn = 0; turn < 3 * ROUNDS; turn++) {
        const struct pass pass = ask(top, knob, modes[turn % 3], asked, reply, size);

        if (turn < 3 || pass.nanoseconds < best[turn % 3].nanoseconds) {
            best[turn % 3] = pass;
        }
    }
    if (best[1].sum != best[2].sum || best[1].owners != best[2].owners) {
        errx(1, "the index and the walk differ");
    }
    printf("%.0f %.0f %.1f %llu\n", best[2].nanoseconds - best[0].nanoseconds,
           best[1].nanoseconds - best[0].nanoseconds, (double)best[1].owners / ASKED,
           (unsigned long long)best[1].busiest);
    free(reply);
}

int main(int count, char** words) {
    const int top = checked(open(".", O_RDONLY), ".");

    if (count == 4 && strcmp(words[1], "age") == 0) {
        age(top, atol(words[2]), atol(words[3]));
    } else if (count == 5 && strcmp(words[1], "time") == 0) {
        time_lookups(top, words[2], (size_t)atol(words[3]), (uint64_t)atol(words[4]));
    } else {
        errx(2, "the first lines of owners.c give the usage");
    }
    return 0;
}
