/* Preloaded into the kiln command, or into a whole build, to make one thing go wrong.
 *
 *   MISHAP_ALLOCATION  the allocation with this number fails, and the file $MISHAP_LOG is created
 *   MISHAP_RENAME      the process group is killed at this event. Each rename by any process is two
 *                      events, before and after it, and each adds a byte to $MISHAP_LOG */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own allocator
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Returns the event's number. */
static long log_event(void) {
    const char *path = getenv("MISHAP_LOG");
    int file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    long number = write(file, ".", 1) == 1 ? lseek(file, 0, SEEK_CUR) : -1;
    close(file);
    return number;
}

static int allocation_fails(void) {
    static long count;
    if (++count != setting("MISHAP_ALLOCATION"))
        return 0;
    log_event();
    errno = ENOMEM;
    return 1;
}

void *malloc(size_t size) {
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return allocation_fails() ? NULL : __libc_realloc(block, size);
}

static void rename_event(void) {
    if (setting("MISHAP_RENAME") && log_event() == setting("MISHAP_RENAME"))
        kill(0, SIGKILL);
}

int rename(const char *from, const char *to) {
    rename_event();
    int result = renameat(AT_FDCWD, from, AT_FDCWD, to), error = errno;
    rename_event();
    errno = error;
    return result;
}
