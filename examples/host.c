/*
 * A host that embeds the index: it writes a file, takes a snapshot, overwrites part of the file,
 * and asks who owns its blocks.
 *
 * Usage: example-host DIRECTORY     (which must be new or empty)
 */
#include <backlog/backlog.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(backlog_status status) {
    if (status != BACKLOG_OK) {
        fprintf(stderr, "example-host: %s\n", backlog_error_message());
        exit(2);
    }
}

static int print_answers(void* index, const backlog_answer* answers, size_t count) {
    const backlog_holder* holders;
    uint32_t holder_count;

    check(backlog_list_holders(index, &holders, &holder_count));
    for (const backlog_answer* answer = answers; answer < answers + count; answer++) {
        printf("blocks %" PRIu64 "+%" PRIu64 " of inode %" PRIu64 ":", answer->start + answer->skip,
               answer->used, answer->inode);
        for (uint32_t id = 0; id < holder_count; id++) {
            if (backlog_holder_set_contains(answer->holders, id)) {
                printf(holders[id].version.number == BACKLOG_HEAD ? " head" : " snapshot");
            }
        }
        printf("\n");
    }
    return 0;
}

int main(int argc, char** argv) {
    const backlog_options options = {.size = sizeof options, .flags = BACKLOG_OPEN_CREATE};
    const backlog_line line = {0};
    const backlog_reference whole = {.start = 100, .length = 8, .inode = 2, .line = line};
    /* Overwriting the last two blocks shrinks the old extent's window, and adds a new extent. */
    const backlog_reference overwritten[] = {
        {.start = 100, .length = 8, .inode = 2, .used = 6, .line = line},
        {.start = 200, .length = 2, .inode = 2, .offset = 6, .line = line},
    };
    const backlog_range everything = {0, UINT64_MAX};
    const uint64_t generation = 2;
    backlog_index* index;

    if (argc != 2) {
        fprintf(stderr, "usage: example-host DIRECTORY\n");
        return 2;
    }
    check(backlog_open(argv[1], &options, &index));
    check(backlog_add(index, &whole, 1));
    check(backlog_checkpoint(index, NULL));
    check(backlog_snapshot(index, line, NULL));

    check(backlog_remove(index, &whole, 1));
    check(backlog_add(index, overwritten, 2));
    check(backlog_commit(index, &generation, sizeof generation));
    if (backlog_compaction_due(index)) {
        check(backlog_compact(index, BACKLOG_COMPACT_DUE, NULL, NULL));
    }

    check(backlog_query(index, &everything, 1, 0, print_answers, index));
    backlog_close(index);
    return 0;
}
