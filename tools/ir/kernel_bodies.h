/* Compiling a source only to learn its kernels' types is mostly spent on the kernels' bodies, and
 * on the templates that those instantiate. */
#ifndef IR_KERNEL_BODIES_H
#define IR_KERNEL_BODIES_H

#include "fail.h"
#include "text.h"

/* Empties the body of each __global__ function in preprocessed CUDA. All else keeps its line. */
bool kernel_bodies_remove(const char *path, span preprocessed, span *out);

#endif
