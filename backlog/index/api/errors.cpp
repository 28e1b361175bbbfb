// Each thread's last failure. Recording one allocates nothing, since it may be a lack of memory.
#include <backlog/backlog.h>

#include <cstring>

namespace {

// Room for two paths of the longest kind.
thread_local char last_message[8192];

}  // namespace

const char* backlog_error_message(void) {
    return last_message;
}

backlog_status backlog_error_set(backlog_status status, const char* message) {
    const char* text = message != nullptr ? message : "";
    const size_t length = strnlen(text, sizeof last_message - 1);
    // The caller may be passing on the last message itself.
    std::memmove(last_message, text, length);
    last_message[length] = '\0';
    return status;
}
