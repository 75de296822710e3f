/* Shrinks a shared library, a program or a wheel. */
#ifndef SHRINK_SHRINK_H
#define SHRINK_SHRINK_H

#include "result.h"

/* `bytes` must be writable, and is spoilt. `input` is the file that it came from, and `name` is
 * what the output will be called. */
bool shrink_bytes(const char *input, span bytes, const char *name, const shrink_options *options,
                  shrink_result *out);

/* Writes the result to `output`, and its companions to that folder. Nothing is replaced until all
 * of them are on the disk. The output gets the permissions of `input`. */
bool shrink_write(const shrink_result *result, const char *input, const char *output);

#endif
