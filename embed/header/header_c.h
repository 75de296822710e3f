/* The files in C. */
#ifndef EMBED_HEADER_C_H
#define EMBED_HEADER_C_H

#include "library.h"

/* <name>.h: the types, and every function as static inline. */
span header_write_c(library *lib);

/* <name>_ffi.h has the types and prototypes only, and <name>_ffi.c the functions. */
span header_write_ffi_header(library *lib);
span header_write_ffi_source(library *lib);

#endif
