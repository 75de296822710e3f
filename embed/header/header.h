/* The state and the names that the generated files share. */
#ifndef EMBED_HEADER_H
#define EMBED_HEADER_H

#include "library.h"

typedef struct {
    library *lib;
    const char *prefix; /* "demo" */
    const char *macro;  /* "DEMO_KILN" */
    map taken;          /* every identifier that the header defines */
    strings launchers;  /* by kernel */
    bool for_bindgen;   /* which evaluates no cast in a macro */
    buffer out;
} header;

/* Names the launchers and the types. Every file gets the same names. */
header header_open(library *lib);

/* Appends text in which @ is the library's prefix, $ its macro prefix and ` its interface. */
void header_expand(header *state, const char *text);

/* The macros of <name>.config, and those that the types need. */
void header_write_macros(header *state);

/* "<prefix>_<identifier>", with `suffix` and then a number added while that is taken. */
const char *header_claim(header *state, const char *identifier, const char *suffix);

/* A name for a parameter or field that is unique in `scope` and is no keyword of C. */
const char *header_local_name(const char *name, const char *fallback, size_t position, map *scope);

/* Text that is safe inside a comment. */
const char *header_comment(const char *text);

#endif
