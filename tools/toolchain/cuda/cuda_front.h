/* Runs NVIDIA's front end: once for the PTX, and if need be again for the kernels' types. */
#ifndef TOOLCHAIN_CUDA_FRONT_H
#define TOOLCHAIN_CUDA_FRONT_H

#include "job.h"
#include "type.h"

bool cuda_compile(const job *step, const char *depfile, span *out);
bool cuda_declare(const job *step, const char *ir_path, signatures *out);

#endif
