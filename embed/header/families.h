/* A library's kernels as C++ sees them: grouped by name, with their template arguments. */
#ifndef EMBED_FAMILIES_H
#define EMBED_FAMILIES_H

#include "library.h"

typedef struct {
    size_t kernel; /* its place in the library */
    bool is_instance;
    strings arguments; /* a type, a decimal number, or the name of what an address points at */
    /* A letter for each argument: T for a type, N for a value. NULL for a kernel that is no
     * template, or has an argument that host code cannot name, such as a lambda. */
    const char *pattern;
    bool deducible; /* every template argument is what some parameter points at */
} family_member;

typedef struct {
    const char *scope; /* "ops::ns" */
    const char *name;
    VEC(family_member) members;
} family;

typedef VEC(family *) families;

families library_families(const library *lib);

#endif
