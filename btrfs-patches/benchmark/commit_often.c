/*
 * Preloaded into postmark, which never syncs: commits after every 1024 files that it deletes. Left
 * alone, it would end before any of its data had an extent, and there would be nothing to record.
 * A timer would make the number of commits depend on the speed that is being measured.
 */
#include <stdio.h>
#include <unistd.h>

int remove(const char* path) {
    static unsigned removed;

    if (++removed % 1024 == 0) {
        sync();
    }
    return unlink(path);
}
