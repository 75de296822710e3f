/* Finds nvcc, NVRTC and ptxas, checks that they can build a target, and writes their recipes. */
#ifndef TOOLCHAIN_CUDA_FIND_H
#define TOOLCHAIN_CUDA_FIND_H

#include "flags.h"

bool cuda_configure_front(recipe_draft *draft, const build_target *target);
bool cuda_configure_assemble(recipe_draft *draft, const build_target *target);

/* What `nvcc --list-gpu-arch` prints. */
bool cuda_list_architectures(recipe_draft *draft, const char **out);

/* The folder with cuda_runtime.h in the toolkit of the nvcc that kiln would use, or NULL. */
const char *cuda_find_headers(recipe_draft *draft);

#endif
