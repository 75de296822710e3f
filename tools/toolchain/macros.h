/* Makes one -D mean the same to every front end. nvcc cuts a value at its commas and passes it
 * through a shell, hipcc does the latter, and each has its own order for -D and -U. */
#ifndef TOOLCHAIN_MACROS_H
#define TOOLCHAIN_MACROS_H

#include "compiler_options.h"

/* Leaves only the last -D or -U of each macro in `options`. A definition that some driver would
 * alter is taken out, and goes to `header` as a #define. */
bool macros_settle(compiler_options *options, buffer *header);

/* A header with a macro for each KEY=value. */
span toolchain_defines(strings pairs);

#endif
