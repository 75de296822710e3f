/* One GEMM on the device: how to set it up, launch it and check it. */
#ifndef PROBLEM_H
#define PROBLEM_H

#include <kiln_tune.h>

extern const kiln_tune_problem gemm_problem;

#endif
