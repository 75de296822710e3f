/* Finds clang, which is AMD's compiler and also reads any vendor's LLVM IR. */
#ifndef TOOLCHAIN_CLANG_H
#define TOOLCHAIN_CLANG_H

#include "recipe.h"

/* ROCM_PATH, or /opt/rocm. */
const char *clang_rocm_folder(recipe_draft *draft);

/* KILN_CLANG, or else the names to look for, newest first. */
strings clang_names(recipe_draft *draft);

/* The newest clang that knows an AMD processor, or NULL. It needs no ROCm, and reads older IR. */
const char *clang_find_back_end(recipe_draft *draft, const char *processor);

/* Records the newest clang as the command "clang", which writes text. */
bool clang_configure_any(recipe_draft *draft);

#endif
