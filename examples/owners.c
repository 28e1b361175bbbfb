/*
 * A tool that queries a btrfs volume: it prints each file that uses a logical address, with the
 * number of subvolumes that have it under that name.
 *
 * Usage: example-owners SOURCE ADDRESS
 */
#include <backlog/btrfs.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int print_naming(void* context, const backlog_btrfs_naming* naming) {
    (void)context;
    /* A real tool escapes the path: it holds whatever bytes the file's owner chose. */
    printf("%s in %" PRIu32 " subvolumes\n", naming->path_count ? naming->paths[0] : "(unlinked)",
           naming->subvolume_count);
    return 0;
}

static int print_owner(void* volume, const backlog_btrfs_owner* owner) {
    const backlog_holder_span* spans;
    size_t count;

    if (owner->kind != BACKLOG_BTRFS_KIND_DATA) {
        return 0;
    }
    spans = backlog_holder_set_spans(owner->holders, &count);
    return backlog_btrfs_paths(volume, owner->inode, spans, count, 0, print_naming, NULL) !=
           BACKLOG_OK;
}

int main(int argc, char** argv) {
    backlog_btrfs_range range = {.device = BACKLOG_BTRFS_LOGICAL, .length = 1};
    backlog_btrfs* volume = NULL;
    backlog_status status;
    char* end = NULL;

    if (argc == 3) {
        range.start = strtoull(argv[2], &end, 0);
    }
    if (end == NULL || end == argv[2] || *end != '\0') {
        fprintf(stderr, "usage: example-owners SOURCE ADDRESS\n");
        return 2;
    }
    status = backlog_btrfs_open(argv[1], NULL, &volume);
    if (status == BACKLOG_OK) {
        status = backlog_btrfs_owners(volume, &range, 1, 0, print_owner, volume);
    }
    if (status != BACKLOG_OK) {
        fprintf(stderr, "example-owners: %s\n", backlog_error_message());
    }
    backlog_btrfs_close(volume);
    return status == BACKLOG_OK ? 0 : 2;
}
