/* Finds clang, which is AMD's compiler and also reads any vendor's LLVM IR. */
#ifndef TOOLCHAIN_CLANG_H
#define TOOLCHAIN_CLANG_H

#include "recipe.h"

/* What a clang must have beside it. An lld reads no bitcode that is newer than itself. */
typedef enum { LINK_NOTHING, LINK_OBJECTS, LINK_BITCODE } link_need;

typedef struct {
    const char *path, *linker;
    const char *version, *linker_version; /* as --version prints them; clang's first line only */
    unsigned major;
} found_clang;

/* ROCM_PATH, or /opt/rocm. */
const char *clang_rocm_folder(recipe_draft *draft);

/* KILN_CLANG, or else the names to look for, newest first. */
strings clang_names(recipe_draft *draft);

/* Asks the clang at `path` for its version, and finds its linker. */
bool clang_open(recipe_draft *draft, const char *path, link_need need, found_clang *out);

/* The newest clang that knows an AMD processor. It needs no ROCm, and reads older IR. */
bool clang_find_back_end(recipe_draft *draft, const char *processor, link_need need,
                         found_clang *out);

/* Records the newest clang as the command "clang", which writes text. */
bool clang_configure_any(recipe_draft *draft);

#endif
