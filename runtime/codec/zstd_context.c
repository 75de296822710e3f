#include "zstd_context.h"

#include <stdatomic.h>

enum { MOST_IDLE_BYTES = 512 << 10 };

static _Atomic(ZSTD_DCtx *) idle;

ZSTD_DCtx *kiln_zstd_take(void) {
    ZSTD_DCtx *context = atomic_exchange(&idle, NULL);
    return context ? context : ZSTD_createDCtx();
}

void kiln_zstd_give_back(ZSTD_DCtx *context) {
    if (context && ZSTD_sizeof_DCtx(context) <= MOST_IDLE_BYTES)
        context = atomic_exchange(&idle, context);
    ZSTD_freeDCtx(context);
}

/* A plug-in that holds the loader may be loaded and closed any number of times. */
__attribute__((destructor)) static void free_idle(void) {
    ZSTD_freeDCtx(atomic_exchange(&idle, NULL));
}
