/* What keeps the loader whole when the process forks, or closes the library that holds it. */
#include "os.h"

#ifndef _WIN32
#include <dlfcn.h>
#include <sched.h>

atomic_uint kiln_os_fork_count;

static void note_fork(void) {
    kiln_os_fork_count++;
}

/* Taking the locks before a fork, as is usual, would deadlock when a driver forks under one. */
static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

/* A child has none of the threads that held its locks, so its first use of each makes it anew. Work
 * under a lock is published last, so what such a thread had begun is simply done again. */
void kiln_lock_acquire(kiln_lock *lock) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_forks);
    unsigned ready = 2 * kiln_os_forks(), renewing = ready + 1;
    for (unsigned seen; (seen = lock->epoch) != ready;) {
        if (seen != renewing && atomic_compare_exchange_strong(&lock->epoch, &seen, renewing)) {
            lock->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
            lock->epoch = ready;
        } else {
            sched_yield();
        }
    }
    pthread_mutex_lock(&lock->mutex);
}

void kiln_os_stay_loaded(void) {
    static atomic_flag done = ATOMIC_FLAG_INIT;
    Dl_info self;
    if (!atomic_flag_test_and_set(&done) && dladdr(&done, &self))
        dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
#endif
