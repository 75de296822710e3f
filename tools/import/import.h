/* From any input file to finished images, for `kiln pack` and <name>.sources alike. */
#ifndef IMAGE_IMPORT_H
#define IMAGE_IMPORT_H

#include "library.h"

typedef VEC(module *) imported;

/* Turns LLVM IR or bitcode into one finished image for each of its targets. */
typedef struct {
    bool (*run)(const void *context, const char *origin, span ir, pieces *out);
    const void *context;
} ir_finisher;

/* Appends one prebuilt module for each translation unit in the file, with `source` and `part` set
 * for library_name_modules. The contents decide what a file is, never its name, but for Triton's
 * JSON, which stands for the files beside it. Entries that hold no loadable code are named on
 * stderr. With no `finisher`, LLVM IR is an error. */
bool import_file(const char *path, const ir_finisher *finisher, imported *out);

/* The same for a file that is already read. */
bool import_bytes(const char *path, span bytes, const ir_finisher *finisher, imported *out);

/* Whether kiln.mk hands a source of this name to import_file, rather than to a compiler. */
bool import_takes(const char *path);

#endif
