/*
 * Every command of backref-query, for programs: a name and arguments go in, and rows come out.
 *
 * The manual of commands says what each does, takes and gives. The rows are those that the program
 * prints as JSON, from the same code. It is part of libbacklog-btrfs.
 *
 * Read this first. It holds for every call that does not say otherwise.
 *
 *   Effects     Only a command that is given `apply` changes the caller's files or devices. But
 *               `map` writes its `output`, and `index` gives a patched kernel its base. Each brings
 *               the index up to date first, as the program does, so no answer is older than its
 *               start. Relative paths count from where the process stood at that start, unless a
 *               sandbox forbids unshare(CLONE_FS).
 *   Threads     A command runs on a thread of its own, which takes no signal, and waits whenever
 *               it is a few thousand rows ahead. Any threads may use a session at once, and it
 *               survives fork(). A cursor serves one thread at a time, and in a child process can
 *               only be closed. Callbacks run on the calling thread, inside backlog_cursor_next().
 *   Errors      As in btrfs.h: a status, with backlog_error_message() and backlog_btrfs_causes().
 *               Messages name parameters as `keep_last`.
 *   Text        Names and messages hold the file system's own bytes, which need not be UTF-8.
 *   Ownership   Arguments are copied. Sessions, cursors and rows are the caller's, and each may
 *               outlive the others. Descriptions and schemas are never freed.
 *   Growth      As in btrfs.h. Later releases may add commands, parameters and fields, anywhere in
 *               their lists, so find each by its name.
 */
#ifndef BACKLOG_COMMANDS_H
#define BACKLOG_COMMANDS_H

#include <backlog/btrfs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Rows ---------------------------------------------------------------------------------- */

enum {
    BACKLOG_TYPE_FLAG = 1,
    BACKLOG_TYPE_NUMBER = 2,
    BACKLOG_TYPE_SIZE = 3, /* A number of bytes. */
    BACKLOG_TYPE_TEXT = 4,
    BACKLOG_TYPE_NAME = 5, /* Text that is a path, or some other name from a file system. */
    BACKLOG_TYPE_NUMBERS = 6
};

typedef struct backlog_field {
    const char* name;
    uint32_t type;
    uint32_t optional; /* 1 if its value can be absent or null. */
    const void* reserved;
} backlog_field;

/* One kind of row. May grow. */
typedef struct backlog_schema {
    const char* name;
    const backlog_field* fields;
    size_t field_count;
} backlog_schema;

enum {
    BACKLOG_VALUE_ABSENT = 0, /* The field does not apply to this row. */
    BACKLOG_VALUE_NULL = 1,   /* It is not known, or there is none. */
    BACKLOG_VALUE_FLAG = 2,   /* `as.number` is 1 or 0. */
    BACKLOG_VALUE_NUMBER = 3,
    BACKLOG_VALUE_NEGATIVE = 4, /* A number below zero, in `as.negative`. */
    BACKLOG_VALUE_TEXT = 5,
    BACKLOG_VALUE_NUMBERS = 6
};

typedef struct backlog_value {
    uint32_t kind;
    uint32_t length; /* Of a list of numbers, or of text without the zero byte that ends it. */
    union {
        uint64_t number;
        int64_t negative;
        const char* text;
        const uint64_t* numbers;
    } as;
} backlog_value;

/* One or more rows, which own all that they point to. May grow. */
typedef struct backlog_rows {
    const backlog_schema* schema;
    size_t count;
    const backlog_value* values; /* Row after row, with one for each field of the schema. */
} backlog_rows;

/* Null if there is no such row or field. */
BACKLOG_API const backlog_value* backlog_rows_get(const backlog_rows* rows, size_t row,
                                                  const char* field);

/* `rows` may be null. */
BACKLOG_API void backlog_rows_free(backlog_rows* rows);

/* ---- Sessions ------------------------------------------------------------------------------ */

/*
 * An option of the command line, or an operand. A parameter's name is its option's, with no dashes
 * before it and underscores within: "keep_last". Give it again for each value, if it repeats.
 */
typedef struct backlog_argument {
    const char* name;  /* Null for an operand. Those count in order. */
    const char* value; /* As it would be typed: "4096", "20G", "10%", "30d". Null for a flag. */
} backlog_argument;

/* A source, with the parameters that all commands have: `db`, `device`, `no_sync` and so on. */
typedef struct backlog_session backlog_session;

/*
 * Fails unless `source` is something that backlog_btrfs_probe() knows. It builds no index and
 * changes nothing. Relative paths count from the present working directory. The session keeps the
 * volume open between one `owners` and the next, so close it before unmounting.
 */
BACKLOG_API backlog_status backlog_session_open(const char* source,
                                                const backlog_argument* arguments, size_t count,
                                                backlog_session** session);

/* `session` may be null. Its commands go on. */
BACKLOG_API void backlog_session_close(backlog_session* session);

/* ---- Running a command --------------------------------------------------------------------- */

typedef struct backlog_cursor backlog_cursor;

/* Each callback may be null. None may use the cursor, except to cancel it. */
typedef struct backlog_listener {
    uint32_t size;
    uint32_t flags; /* Zero. */
    /* Something that the user should see. backlog_btrfs_causes() says what it is about. */
    backlog_btrfs_notice notice;
    /* A sentence about the rows, such as how many more a limit has left out. */
    backlog_btrfs_notice remark;
    /*
     * Runs ten times a second for as long as the caller waits, whether or not the work has moved
     * on. The stage is empty before the first. Anything but 0 cancels the command.
     */
    backlog_btrfs_progress progress;
    void* context;
} backlog_listener;

/*
 * Starts a command, and returns at once. `listener` may be null, and is copied. Fails with
 * BACKLOG_INVALID for a command, a parameter or a number of operands that there is not. All other
 * failures come from backlog_cursor_next(). The cursor is null after a failure.
 */
BACKLOG_API backlog_status backlog_session_run(backlog_session* session, const char* command,
                                               const backlog_argument* arguments, size_t count,
                                               const backlog_listener* listener,
                                               backlog_cursor** cursor);

/*
 * Waits for the next rows, which the caller must free. Gives null once the command has ended, with
 * its status, and again if asked again. After a failure the rows so far are not complete. Rows may
 * come before the work that they describe, so only the end says that `apply` has succeeded.
 */
BACKLOG_API backlog_status backlog_cursor_next(backlog_cursor* cursor, backlog_rows** rows);

/*
 * After the end: 1 if the answer is a negative one, for which the program exits with 1. No owner,
 * a size that does not fit and a file that was skipped are such answers, and not failures.
 */
BACKLOG_API int backlog_cursor_is_negative(const backlog_cursor* cursor);

/*
 * Asks the command to stop, as Ctrl-C does, which never harms the volume or the index. Unless the
 * end has been read, it is BACKLOG_STOPPED. Safe on any thread, in a signal handler, and on null.
 */
BACKLOG_API void backlog_cursor_cancel(backlog_cursor* cursor);

/* Cancels the command if it still runs, waits for it, and frees the cursor, which may be null. */
BACKLOG_API void backlog_cursor_close(backlog_cursor* cursor);

/* ---- Descriptions, for bindings ------------------------------------------------------------ */

/* What a later release may reword is marked as prose. */
typedef struct backlog_parameter {
    const char* name;
    /* Null for a flag. "a|b" if only those words will do. Otherwise prose: "SIZE", "AGE", "DIR". */
    const char* value;
    const char* help; /* Prose. */
    uint32_t repeats; /* 1 if it may be given several times. */
    uint32_t reserved;
} backlog_parameter;

/* The rows that a command gives when it has a parameter. */
typedef struct backlog_form {
    /* Null for its usual rows. A second such form is for a database that is not of btrfs. */
    const char* parameter;
    const backlog_schema* schema;
    const void* reserved;
} backlog_form;

/* May grow. */
typedef struct backlog_command {
    const char* name;
    /* Prose. The first is as in a usage line: "[PATH...]". */
    const char* operands;
    const char* summary;
    const char* description;
    const backlog_parameter* parameters;
    size_t parameter_count;
    const backlog_form* forms; /* None if it gives no rows. */
    size_t form_count;
} backlog_command;

/* Commands have numbers from 0 up. Gives null past the last, or if memory runs out. */
BACKLOG_API const backlog_command* backlog_describe_command(size_t number);

/* What backlog_session_open() takes, as a command called "open". Null if memory runs out. */
BACKLOG_API const backlog_command* backlog_describe_session(void);

#ifdef __cplusplus
}
#endif

#endif
