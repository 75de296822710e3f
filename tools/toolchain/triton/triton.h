/* Triton as a compiler of .py sources. share/kiln/triton_compile.py does the talking to it. */
#ifndef TOOLCHAIN_TRITON_H
#define TOOLCHAIN_TRITON_H

#include "flags.h"
#include "job.h"

/* The environment variables that change what Triton compiles, as " ONE TWO ". */
extern const char triton_environment[];

bool triton_configure(recipe_draft *draft, const build_target *target);

/* For each kernel, three blobs: the JSON, the binary and the IR. */
bool triton_compile(const job *step, const char *depfile, span *out);

#endif
