/*
 * The file workloads of Table 1 that Debian has no program for. Each runs in the current directory.
 *
 *   files create COUNT PER_COMMIT BYTES
 *   files delete COUNT PER_COMMIT
 *   files merge RUN        has a recording kernel merge and delete the runs before this one
 *   files mail-setup
 *   files mail LOOPS       16 threads, each with this many loops of four operations
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { buffer_bytes = 1 << 16, mail_threads = 16, mail_files_per_thread = 64, mail_bytes = 16384 };

static long mail_loops;

static long must(long result, const char* what) {
    if (result < 0) {
        err(1, "%s", what);
    }
    return result;
}

static int open_file(long number, int flags) {
    char name[24];

    snprintf(name, sizeof name, "%ld", number);
    return (int)must(open(name, flags, 0644), name);
}

static void delete_file(long number) {
    char name[24];

    snprintf(name, sizeof name, "%ld", number);
    must(unlink(name), name);
}

static void append(int file, size_t bytes) {
    static const char data[buffer_bytes];

    must(write(file, data, bytes), "write");
}

static void read_all(int file) {
    char data[buffer_bytes];

    while (must(read(file, data, sizeof data), "read") > 0) {
    }
}

/* Creates files of `bytes` each, or deletes them if that is 0. */
static void create_or_delete(long count, long per_commit, size_t bytes) {
    const int directory = (int)must(open(".", O_RDONLY), ".");

    for (long number = 0; number < count; number++) {
        if (bytes == 0) {
            delete_file(number);
        } else {
            const int file = open_file(number, O_WRONLY | O_CREAT | O_EXCL);

            append(file, bytes);
            close(file);
        }
        if ((number + 1) % per_commit == 0) {
            must(syncfs(directory), "syncfs");
        }
    }
}

/* Delete a message, deliver one, read and answer one, and read one: what varmail does. */
static void* serve_mail(void* argument) {
    unsigned seed = (unsigned)(size_t)argument;
    const long first = (long)seed * mail_files_per_thread;

    for (long loop = 0; loop < mail_loops; loop++) {
        const long replaced = first + rand_r(&seed) % mail_files_per_thread;
        int file;

        delete_file(replaced);
        file = open_file(replaced, O_WRONLY | O_CREAT);
        append(file, 1 + rand_r(&seed) % mail_bytes);
        must(fsync(file), "fsync");
        close(file);

        file = open_file(first + rand_r(&seed) % mail_files_per_thread, O_RDWR | O_APPEND);
        read_all(file);
        append(file, 1 + rand_r(&seed) % mail_bytes);
        must(fsync(file), "fsync");
        close(file);

        file = open_file(first + rand_r(&seed) % mail_files_per_thread, O_RDONLY);
        read_all(file);
        close(file);
    }
    return NULL;
}

static void mail(void) {
    pthread_t threads[mail_threads];

    for (size_t n = 0; n < mail_threads; n++) {
        errno = pthread_create(&threads[n], NULL, serve_mail, (void*)n);
        must(-errno, "pthread_create");
    }
    for (size_t n = 0; n < mail_threads; n++) {
        pthread_join(threads[n], NULL);
    }
}

int main(int count, char** words) {
    if (count == 5 && strcmp(words[1], "create") == 0) {
        create_or_delete(atol(words[2]), atol(words[3]), atol(words[4]));
    } else if (count == 4 && strcmp(words[1], "delete") == 0) {
        create_or_delete(atol(words[2]), atol(words[3]), 0);
    } else if (count == 3 && strcmp(words[1], "merge") == 0) {
        const long release[2] = {atol(words[2]), 0};

        if (ioctl(open(".", O_RDONLY), _IOW(0x94, 200, release), release) && release[0] > 0) {
            err(1, "merge");
        }
    } else if (count == 2 && strcmp(words[1], "mail-setup") == 0) {
        create_or_delete((long)mail_threads * mail_files_per_thread, 1024, mail_bytes);
    } else if (count == 3 && strcmp(words[1], "mail") == 0) {
        mail_loops = atol(words[2]);
        mail();
    } else {
        errx(2, "see the top of files.c for the arguments");
    }
    return 0;
}
