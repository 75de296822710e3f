/* Opens a vendor's library at run time. It is never closed: drivers keep threads and atexit
 * handlers that would outlive their code. */
#ifndef KILN_DYNLIB_H
#define KILN_DYNLIB_H

#include "error.h"

#include <stdbool.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif

/* The `stem` and `names` of each vendor's driver. */
#ifdef _WIN32
#define KILN_CUDA_FILES "nvcuda", "nvcuda.dll\0"
#define KILN_HIP_FILES "amdhip64", "amdhip64_7.dll\0amdhip64_6.dll\0amdhip64.dll\0"
#elif defined(__APPLE__)
#define KILN_CUDA_FILES "CUDA", ""
#define KILN_HIP_FILES "HIP", ""
#else
#define KILN_CUDA_FILES "libcuda", "libcuda.so.1\0"
#define KILN_HIP_FILES                                                                      \
    "libamdhip64", "libamdhip64.so.7\0libamdhip64.so.6\0libamdhip64.so.5\0libamdhip64.so\0" \
                   "/opt/rocm/lib/libamdhip64.so\0"
#endif

/* Opens the file that the environment `variable` names; else a copy that the process already
 * holds, whose file name starts with `stem`; else the first of `names` (NUL-separated) to open. */
kiln_status kiln_dynlib_open(const char *variable, const char *stem, const char *names, void **out);

/* Fills an array of function pointers from `names` (NUL-separated, each after a '!' for required or
 * a '?' for optional). Returns the first required one that is missing, or NULL. */
const char *kiln_dynlib_bind(void *library, const char *names, void *table);

/* The address of a symbol, or NULL. */
#ifdef _WIN32
void *kiln_dynlib_symbol(void *library, const char *name);
#else
static inline void *kiln_dynlib_symbol(void *library, const char *name) {
    return dlsym(library, name);
}
#endif

/* The file that a library was loaded from. */
const char *kiln_dynlib_path(void *library);

/* For the vendors' X(need, field, symbol, parameters) tables. All return the vendor's status. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define KILN_DYNLIB_FIELD(need, field, symbol, parameters) int(*field) parameters;
#define KILN_DYNLIB_NAME(need, field, symbol, parameters) need #symbol "\0"

#endif
