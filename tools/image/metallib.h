/* Apple's .metallib, whose kernels' metadata gives both their layouts and their declared types. */
#ifndef IMAGE_METALLIB_H
#define IMAGE_METALLIB_H

#include "library.h"

bool metallib_starts(span bytes);

/* Fills the target and the kernels. Those that kiln cannot launch are left out. */
bool metallib_read(image *out);

/* Adds the signatures of the library's Metal kernels, and names on stderr those left out. */
bool metallib_declare(const library *lib, signatures *out);

#endif
