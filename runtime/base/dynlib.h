/* Opens a vendor's library at run time. It is never closed: drivers keep threads and atexit
 * handlers that would outlive their code. */
#ifndef KILN_DYNLIB_H
#define KILN_DYNLIB_H

#include "error.h"
#include "vendor_library.h"

#include <stdbool.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif

typedef struct {
    void *handle;   /* or NULL */
    bool installed; /* its file is there, whether or not it could be loaded */
} kiln_dynlib;

/* Opens the file that the library's variable names; else a copy that the process already holds;
 * else the first of its usual files. */
kiln_status kiln_dynlib_open(const kiln_vendor_library *library, kiln_dynlib *out);

/* The address of a symbol, or NULL. */
#ifdef _WIN32
void *kiln_dynlib_symbol(void *handle, const char *name);
#else
static inline void *kiln_dynlib_symbol(void *handle, const char *name) {
    return dlsym(handle, name);
}
#endif

/* The file that a library was loaded from. */
const char *kiln_dynlib_path(void *handle);

/* A function's name, and the field for its address in a struct of function pointers. */
typedef struct {
    const char *name;
    uint16_t offset;
    bool required;
} kiln_import;

/* Fills the struct from a list that ends with {0}. Returns the first required function that is
 * missing, or NULL. */
const char *kiln_dynlib_bind(void *handle, const kiln_import *imports, void *functions);

/* A vendor's functions are listed as X(required or optional, name, parameters), and each returns
 * the vendor's status. The struct's fields have the vendor's names, so a call can be searched for.
 * Usage: typedef struct { LIST(KILN_IMPORT_FIELD) } table; KILN_IMPORT(table, required, cuInit) */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define KILN_IMPORT_FIELD(need, function, parameters) int(*function) parameters;
#define KILN_IMPORT(type, need, function) \
    {.name = #function, .offset = offsetof(type, function), .required = KILN_NEED_##need},
#define KILN_NEED_required true
#define KILN_NEED_optional false

#endif
