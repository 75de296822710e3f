/* What AMD and host share: both build CUDA source with a compiler that is not nvcc, through the
 * headers in share/kiln/include/portable. */
#ifndef TOOLCHAIN_PORTABLE_H
#define TOOLCHAIN_PORTABLE_H

#include "job.h"
#include "recipe.h"

/* What differs between the two. The lists are words between spaces. */
typedef struct {
    const char *folder;    /* of its own headers; every source gets kiln_<folder>.h first */
    const char *undefined; /* the macros that mark device code, and have no value by default */
    const char *guards;    /* a conditional that names one of these has this target in mind */
} portable_target;

extern const portable_target portable_amd, portable_host;

/* For a front recipe: appends the flags for kiln's headers, for the CUDA toolkit's and for
 * <name>.cuda_arch. */
bool portable_add_flags(recipe_draft *draft, const portable_target *target, strings *argv);

/* Warns if a file that `depfile` lists tests a macro such as __CUDA_ARCH__, which has no value. */
bool portable_warn_of_vanished_code(const job *step, const char *depfile);

/* After the recipe's `command` failed with these `arguments`: adds to the failure's message the
 * constructs in the source that only a GPU's own compiler builds, and what to do about each.
 * Returns false. */
bool portable_explain_failure(const job *step, const char *command, strings arguments);

/* Fails if LLVM IR holds inline PTX, which AMD's front end passes on and its back end refuses. */
bool portable_refuse_inline_ptx(span ir);

#endif
