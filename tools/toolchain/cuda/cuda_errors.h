/* Finds ptxas's errors in the user's files: the toolchain's `locate_errors`. */
#ifndef TOOLCHAIN_CUDA_ERRORS_H
#define TOOLCHAIN_CUDA_ERRORS_H

#include "job.h"

strings cuda_locate_errors(const job *assemble, const job *front);

#endif
