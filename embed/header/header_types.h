/* The types of the generated files. */
#ifndef EMBED_HEADER_TYPES_H
#define EMBED_HEADER_TYPES_H

#include "header.h"

/* A C declaration of `name`, such as "const float (*name)[4]". */
const char *header_declare(const header *state, type *of, const char *name);

void header_write_types(header *state);

#endif
