/* Runs each of the demo's kernels on random input, and compares it with a CPU reference. */
#ifndef CHECKS_H
#define CHECKS_H

#include <kiln.h>

/* Prints a line for each kernel, and returns how many were wrong. Exits if a call fails. */
int check_kernels(kiln_device *device);

void must(kiln_status status);

#endif
