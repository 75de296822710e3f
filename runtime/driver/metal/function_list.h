/* The kernels in a .metallib. Apple does not document the format: this follows the public
 * description in the MetalLibraryArchive project. */
#ifndef KILN_FUNCTION_LIST_H
#define KILN_FUNCTION_LIST_H

#include "error.h"

#define KILN_METALLIB_MAGIC "MTLB"

typedef kiln_status (*kiln_metallib_visitor)(void *context, const char *name, const void *bitcode,
                                             size_t size);

/* Visits each kernel. Vertex, fragment and other functions are passed over. */
kiln_status kiln_metallib_walk(const void *bytes, size_t size, kiln_metallib_visitor visit,
                               void *context);

#endif
