/* All that the loader asks of the operating system, but for opening a library (dynlib.h). The rest
 * of runtime/ is standard C, and includes no POSIX or Windows header. Paths are UTF-8. */
#ifndef KILN_OS_H
#define KILN_OS_H

#include "error.h"

/* Maps a regular, non-empty file for reading. The message does not name the file. */
kiln_status kiln_os_map(const char *path, void **out, size_t *out_size);
#define KILN_NOT_A_FILE "not a kiln pack: it is empty, or no regular file"

#define KILN_PATH_BYTES 4096

/* The absolute path of the executable or shared library that holds `address`, with '/' between its
 * folders on every system. */
kiln_status kiln_os_module_path(const void *address, char out[KILN_PATH_BYTES]);
#define KILN_NO_MODULE "cannot tell which file the program was loaded from"

/* Keeps the library that holds the loader from being unloaded, for a driver that will call back. */
void kiln_os_stay_loaded(void);

#ifdef _WIN32

/* An SRWLOCK. */
typedef struct {
    void *state;
} kiln_lock;
#define KILN_LOCK_INITIALIZER \
    { 0 }

void kiln_lock_acquire(kiln_lock *lock);
void kiln_lock_release(kiln_lock *lock);
void kiln_os_unmap(void *bytes, size_t size);
const char *kiln_os_environment(const char *name);

static inline void kiln_lock_create(kiln_lock *lock) {
    lock->state = NULL;
}

static inline void kiln_lock_destroy(kiln_lock *lock) {
    (void)lock;
}

static inline unsigned kiln_os_forks(void) {
    return 0;
}

#else

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Not recursive. It is free in a forked child, whichever thread held it. */
typedef struct {
    pthread_mutex_t mutex;
    atomic_uint epoch;
} kiln_lock;
#define KILN_LOCK_INITIALIZER \
    { PTHREAD_MUTEX_INITIALIZER, 0 }

void kiln_lock_acquire(kiln_lock *lock);

static inline void kiln_lock_create(kiln_lock *lock) {
    pthread_mutex_init(&lock->mutex, NULL);
    atomic_init(&lock->epoch, 0);
}

static inline void kiln_lock_destroy(kiln_lock *lock) {
    pthread_mutex_destroy(&lock->mutex);
}

static inline void kiln_lock_release(kiln_lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

/* One more in a child than in its parent, once any lock has been taken. */
static inline unsigned kiln_os_forks(void) {
    extern atomic_uint kiln_os_fork_count;
    return atomic_load_explicit(&kiln_os_fork_count, memory_order_relaxed);
}

static inline void kiln_os_unmap(void *bytes, size_t size) {
    munmap(bytes, size);
}

/* A variable's value. NULL if it is unset, or if the program is set-uid and so must not trust it.
 */
static inline const char *kiln_os_environment(const char *name) {
#ifdef __APPLE__
    return issetugid() ? NULL : getenv(name);
#else
    return secure_getenv(name);
#endif
}

#endif
#endif
