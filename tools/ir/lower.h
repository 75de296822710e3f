/* Turns preprocessed CUDA into C++ for the `host` target. */
#ifndef IR_LOWER_H
#define IR_LOWER_H

#include "hash.h"
#include "lexer.h"

/* `constant` is the compiler's spelling of C++20's constinit. */
bool lower_cuda(const char *path, span text, const char *constant, span *out);

/* A hash of the tokens alone, which a comment or the project's folder does not change. */
bool lower_hash_tokens(const char *path, span text, kiln_hash *out);

#endif
