/* Kernels that Triton compiled. Beside the binary it leaves JSON that says how to launch it, and
 * its own IR, which alone has the parameters' names and what they were specialized for. */
#ifndef TRITON_TRITON_H
#define TRITON_TRITON_H

#include "import.h"

typedef struct {
    const char *origin;
    span json, binary, ir; /* each is followed by a NUL; `ir` may be empty */
} triton_kernel;

/* One prebuilt module of one image, with its types. `out_hash` is the JSON's, or "". */
bool triton_read(const triton_kernel *from, module *out, const char **out_hash);

/* cache.c: whether `path` is a JSON file or a folder. */
bool triton_takes(const char *path);

/* Reads a JSON file and those beside it, or all such in a cache folder. Each module's source is its
 * JSON file. `read`, if not NULL, gets all that the result depends on. */
bool triton_import(const char *path, imported *out, strings *read);

/* metadata.c */
typedef struct {
    const char *name, *hash, *version;
    kiln_traits_record traits;
    const char *hidden; /* the arguments that this Triton adds, if it is one that kiln knows */
} triton_metadata;

bool triton_read_metadata(span json, triton_metadata *out);

/* signature.c: the parameters of the IR's public function. Each one's `offset` is the number of
 * which its argument must be a multiple. */
bool triton_read_signature(const char *origin, span ir, signature *out);

/* A pointer to const `element`, or to const void for NULL or what C cannot name. */
type *triton_pointer(type *element);

#endif
