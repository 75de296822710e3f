/* Finds the compiler for an AMD target: hipcc, or a plain clang where hipcc is too old for it. */
#ifndef BUILD_HIP_FIND_H
#define BUILD_HIP_FIND_H

#include "flags.h"

typedef struct {
    strings command;   /* compiles HIP for the target's device side */
    const char *clang; /* the clang behind it, which also is the back end for its IR */
    unsigned release;  /* of the HIP headers */
    bool plain;        /* not hipcc */
} hip_compiler;

bool hip_find_compiler(recipe_draft *draft, const build_target *target, hip_compiler *out);

/* Flags that choose the code object version, unless the compiler's default will do. */
strings hip_version_flags(const build_target *target, bool plain, bool back_end);

#endif
