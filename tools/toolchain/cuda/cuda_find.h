/* Finds nvcc, NVRTC and ptxas, checks that they can build a target, and writes their recipes. */
#ifndef BUILD_CUDA_FIND_H
#define BUILD_CUDA_FIND_H

#include "flags.h"

bool cuda_configure_front(recipe_draft *draft, const build_target *target);
bool cuda_configure_assemble(recipe_draft *draft, const build_target *target);

/* What `nvcc --list-gpu-arch` prints. */
bool cuda_list_architectures(recipe_draft *draft, const char **out);

#endif
