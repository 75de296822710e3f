/* Finds the compiler for an AMD target: hipcc, or a plain clang where hipcc is too old for it. */
#ifndef TOOLCHAIN_HIP_FIND_H
#define TOOLCHAIN_HIP_FIND_H

#include "clang.h"
#include "flags.h"

#define HIPCC_FLAGS_VARIABLE "HIPCC_COMPILE_FLAGS_APPEND"

typedef struct {
    strings command;   /* compiles HIP for the target's device side */
    found_clang clang; /* the clang behind it, which also is the back end for its IR */
    unsigned release;  /* of the HIP headers */
    bool plain;        /* not hipcc */
} hip_compiler;

/* The first that knows the target, can compile HIP's headers, and has its device libraries. */
bool hip_find_compiler(recipe_draft *draft, const build_target *target, hip_compiler *out);

/* The folder with hip/hip_runtime_api.h that a plain clang would get, or NULL. */
const char *hip_find_headers(recipe_draft *draft);

/* What the recipe's sources must be linked as. */
link_need hip_link_need(recipe_draft *draft);

/* Flags that choose the code object version, unless the compiler's default will do. */
strings hip_version_flags(const build_target *target, bool plain, bool back_end);

#endif
