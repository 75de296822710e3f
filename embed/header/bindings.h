/* The source files through which programs call a library's kernels. */
#ifndef EMBED_BINDINGS_H
#define EMBED_BINDINGS_H

#include "library.h"

/* <name>.h */
span library_write_header(library *lib);

/* Writes <name>.h and <name>.hpp into `folder`, and if `linkable`, <name>_ffi.h and <name>_ffi.c.
 * A file that would not change is left alone, so that nothing is recompiled for it. */
bool library_write_bindings(library *lib, const char *folder, bool linkable);

#endif
