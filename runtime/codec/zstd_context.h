/* A new zstd context asks the processor what it can do, which is slow in a virtual machine, and
 * touches fresh pages. So the last one is kept for the next caller, on whichever thread. */
#ifndef KILN_ZSTD_CONTEXT_H
#define KILN_ZSTD_CONTEXT_H

#include <zstd.h>

/* NULL if memory is short. */
ZSTD_DCtx *kiln_zstd_take(void);

/* Accepts NULL. */
void kiln_zstd_give_back(ZSTD_DCtx *context);

#endif
