/* What a C++ header defines, read from its text: its include guard, and its types with their
 * scopes. */
#ifndef TYPES_HEADER_SCAN_H
#define TYPES_HEADER_SCAN_H

#include "map.h"
#include "text.h"

typedef struct {
    const char *prefix; /* "ns::Outer::" */
    bool nested;        /* in a class or function */
    bool in_template;
    bool hidden; /* other code cannot name what is here: it is in a function or a private class */
    bool restricted; /* the members at this point are private or protected */
} scope;

/* A place where a name may be given to a type. */
typedef struct mention {
    const char *name;
    uint64_t line;
    scope in;
    const char *keyword;  /* "struct", "union", "enum" or "class"; "" for a typedef */
    struct mention *next; /* of the same name */
} mention;

typedef struct {
    const char *guard; /* or "" */
    map mentions;      /* by name */
    VEC(mention *) all;
    bool open; /* it has no class, and nothing private */
} scanned_header;

/* A file that cannot be read defines nothing. */
scanned_header *header_scan(const char *path);

#endif
