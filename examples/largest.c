/*
 * A tool that runs a command: it prints the five paths that take most space, in all snapshots. Any
 * other command of backref-query is run in the same way.
 *
 * Usage: example-largest SOURCE
 */
#include <backlog/commands.h>

#include <inttypes.h>
#include <stdio.h>

static void print_notice(void* context, const char* message) {
    (void)context;
    fprintf(stderr, "example-largest: %s\n", message);
}

static backlog_status print_rows(backlog_cursor* cursor) {
    backlog_rows* rows;
    backlog_status status;

    while ((status = backlog_cursor_next(cursor, &rows)) == BACKLOG_OK && rows != NULL) {
        for (size_t row = 0; row < rows->count; ++row) {
            /* A real tool escapes the path: it holds whatever bytes the file's owner chose. */
            printf("%" PRIu64 " %s\n", backlog_rows_get(rows, row, "size")->as.number,
                   backlog_rows_get(rows, row, "path")->as.text);
        }
        backlog_rows_free(rows);
    }
    return status;
}

int main(int argc, char** argv) {
    const backlog_argument arguments[] = {{"files", NULL}, {"limit", "5"}};
    const backlog_listener listener = {.size = sizeof listener, .notice = print_notice};
    backlog_session* session = NULL;
    backlog_cursor* cursor = NULL;
    backlog_status status;

    if (argc != 2) {
        fprintf(stderr, "usage: example-largest SOURCE\n");
        return 2;
    }
    status = backlog_session_open(argv[1], NULL, 0, &session);
    if (status == BACKLOG_OK) {
        status = backlog_session_run(session, "usage", arguments, 2, &listener, &cursor);
    }
    if (status == BACKLOG_OK) {
        status = print_rows(cursor);
    }
    if (status != BACKLOG_OK) {
        print_notice(NULL, backlog_error_message());
    }
    backlog_cursor_close(cursor);
    backlog_session_close(session);
    return status == BACKLOG_OK ? 0 : 2;
}
