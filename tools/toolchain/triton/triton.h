/* Triton as a compiler of .py sources. share/kiln/triton_compile.py does the talking to it. */
#ifndef BUILD_TRITON_H
#define BUILD_TRITON_H

#include "toolchain.h"

bool triton_configure(recipe_draft *draft, const build_target *target);

/* For each kernel, three parts as step_add_part writes them: the JSON, the binary and the IR. */
bool triton_compile(const job *step, const char *depfile, span *out);

#endif
