/* Keeps a late registration apart from the calls that look a host address up. The static cudart
 * reads its table of kernels with no lock, since it expects every module to come before main. */
#include "shim.h"

/* Threads that launch all the time must not keep a registration waiting for ever. */
static pthread_rwlock_t tables = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local kiln_shim_code next_function;
static _Thread_local const kiln_shim_runtime *entered; /* during a guarded call */

/* Ten words hold the arguments of any of cudart's entry points, in the registers and on the stack
 * just as the caller left them. */
typedef uintptr_t word;
typedef int any_entry(word, word, word, word, word, word, word, word, word, word);

static int call_guarded(word a, word b, word c, word d, word e, word f, word g, word h, word i,
                        word j) {
    any_entry *function = (any_entry *)next_function;
    pthread_rwlock_rdlock(&tables);
    int error = function(a, b, c, d, e, f, g, h, i, j);
    pthread_rwlock_unlock(&tables);
    entered = NULL;
    return error;
}

kiln_shim_code kiln_shim_guarded(const kiln_shim_runtime *runtime, kiln_shim_entry entry) {
    next_function = runtime->real[entry];
    entered = runtime;
    return (kiln_shim_code)call_guarded;
}

const kiln_shim_runtime *kiln_shim_entered(void) {
    return entered;
}

void kiln_shim_begin_registration(const kiln_shim_runtime *runtime) {
    if (runtime->lateness == KILN_LATE_ALONE)
        pthread_rwlock_wrlock(&tables);
}

void kiln_shim_end_registration(const kiln_shim_runtime *runtime) {
    if (runtime->lateness == KILN_LATE_ALONE)
        pthread_rwlock_unlock(&tables);
}
