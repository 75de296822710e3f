/* Which of NVIDIA's tools gets which flag. nvcc knows, so it is asked, with --dryrun. */
#ifndef TOOLCHAIN_CUDA_FLAGS_H
#define TOOLCHAIN_CUDA_FLAGS_H

#include "flags.h"

/* <name>.flags, <name>.cuda_flags, and nvcc's two environment variables. The recipe then hides
 * those variables from nvcc. */
bool cuda_read_flags(recipe_draft *draft, library_flags *out);

/* The names of those two variables. */
strings cuda_flag_variables(void);

/* Records the host compiler that preprocesses for this command of nvcc's, and its search path. */
void cuda_record_preprocessor(recipe_draft *draft, strings command);

/* The flags that are for NVRTC, which has no host compiler, and assembles and links nothing. */
library_flags cuda_flags_for_nvrtc(library_flags flags);

/* What ptxas gets for a target: the flags that nvcc would give it, such as -lineinfo and
 * -maxrregcount, and then <name>.ptxas_flags. `nvcc` is empty if there is none. */
bool cuda_ptxas_flags(recipe_draft *draft, strings nvcc, const build_target *target, strings *out);

/* Warns of such flags for a PTX target, which the driver assembles. */
void cuda_warn_of_ptxas_flags(const recipe_draft *draft, const build_target *target, strings flags);

/* What nvcc would give nvlink. `out_identity` gets what stands for that in a fingerprint. */
bool cuda_nvlink_flags(recipe_draft *draft, strings nvcc, const build_target *target, strings *out,
                       strings *out_identity);

/* "compute_90a", for the kind "compute". */
const char *cuda_architecture(const char *kind, const kiln_target *target);

#endif
