// The entry points of backlog/commands.h. They check arguments, and let no exception out.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/arguments.h"
#include "base/causes.h"
#include "base/growth.h"
#include "commands/api/cursor.h"
#include "commands/api/descriptions.h"

using namespace backlog;
using namespace backlog::commands;
using btrfs::guard_with_causes;

struct backlog_session {
    Arguments arguments;
    std::shared_ptr<Shelf> shelf = std::make_shared<Shelf>();
};

struct backlog_cursor : Cursor {
    using Cursor::Cursor;
};

const backlog_value* backlog_rows_get(const backlog_rows* rows, size_t row, const char* field) {
    const std::span fields(rows->schema->fields, rows->schema->field_count);
    const auto found = std::ranges::find(fields, std::string_view(field), &backlog_field::name);
    return row < rows->count && found != fields.end()
               ? &rows->values[row * fields.size() + (found - fields.begin())]
               : nullptr;
}

void backlog_rows_free(backlog_rows* rows) {
    delete static_cast<Batch*>(rows);
}

backlog_status backlog_session_open(const char* source, const backlog_argument* arguments,
                                    size_t count, backlog_session** session) {
    return guard_with_causes([&] {
        required(session, "session") = nullptr;
        auto opened = std::make_unique<backlog_session>();
        Arguments& common = opened->arguments;
        take_arguments(session_command(), array(arguments, count, "arguments"), common);
        common.options["--format"] = {"jsonl"};
        backlog_btrfs_source kind{};
        if (const backlog_status status = backlog_btrfs_probe(&required(source, "source"), &kind);
            status != BACKLOG_OK) {
            throw btrfs::CausedError(status, backlog_btrfs_causes(), backlog_error_message());
        }
        // A later chdir() must not make these mean another volume.
        common.source = std::filesystem::absolute(source);
        for (const char* option : {"--db", "--device"}) {
            for (std::string& path : common.options[option]) {
                path = std::filesystem::absolute(path);
            }
        }
        *session = opened.release();
    });
}

void backlog_session_close(backlog_session* session) {
    delete session;
}

backlog_status backlog_session_run(backlog_session* session, const char* command,
                                   const backlog_argument* arguments, size_t count,
                                   const backlog_listener* listener, backlog_cursor** cursor) {
    return guard_with_causes([&] {
        required(cursor, "cursor") = nullptr;
        const Command& chosen = find_command(all_commands(), &required(command, "command"));
        Arguments all = required(session, "session").arguments;
        take_arguments(chosen, array(arguments, count, "arguments"), all);
        *cursor = std::make_unique<backlog_cursor>(chosen, std::move(all), session->shelf,
                                                   read_growable(listener, "backlog_listener", 0))
                      .release();
    });
}

backlog_status backlog_cursor_next(backlog_cursor* cursor, backlog_rows** rows) {
    return guard_with_causes([&] {
        required(rows, "rows") = nullptr;
        *rows = required(cursor, "cursor").next().release();
    });
}

int backlog_cursor_is_negative(const backlog_cursor* cursor) {
    return cursor->is_negative() ? 1 : 0;
}

void backlog_cursor_cancel(backlog_cursor* cursor) {
    if (cursor != nullptr) {
        cursor->cancel();
    }
}

void backlog_cursor_close(backlog_cursor* cursor) {
    // In a child process, the thread is not there to be waited for.
    if (cursor != nullptr && cursor->is_of_this_process()) {
        delete cursor;
    }
}

const backlog_command* backlog_describe_command(size_t number) {
    const backlog_command* found = nullptr;
    guard([&] {
        found = number < all_commands().size() ? &description_of(all_commands()[number]) : nullptr;
    });
    return found;
}

const backlog_command* backlog_describe_session(void) {
    const backlog_command* found = nullptr;
    guard([&] { found = &description_of(session_command()); });
    return found;
}
