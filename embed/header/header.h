/* What the two halves of the header generator share. */
#ifndef EMBED_HEADER_H
#define EMBED_HEADER_H

#include "library.h"

typedef struct {
    library *lib;
    const char *prefix; /* "demo" */
    const char *macro;  /* "DEMO_KILN" */
    map taken;          /* every identifier that the header defines */
    buffer out;
} header;

/* "<prefix>_<identifier>", with `suffix` and then a number added while that is taken. */
const char *header_claim(header *state, const char *identifier, const char *suffix);

/* A name for a parameter or field that is unique in `scope` and is no keyword of C. */
const char *header_local_name(const char *name, const char *fallback, size_t position, map *scope);

/* Text that is safe inside a comment. */
const char *header_comment(const char *text);

/* A C declaration of `name`, such as "const float (*name)[4]". */
const char *header_declare(const header *state, type *of, const char *name);

void header_write_types(header *state);

#endif
