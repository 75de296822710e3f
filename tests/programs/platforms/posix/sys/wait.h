/* Lets tests/programs/loader.c build for Windows. Its scenarios that fork are not run there. */
#ifndef POSIX_WAIT_H
#define POSIX_WAIT_H

#include <stdlib.h>

#define WIFEXITED(status) 1
#define WEXITSTATUS(status) (status)

static inline int fork(void) {
    abort();
}

static inline int wait(const int *status) {
    return *status;
}

#endif
