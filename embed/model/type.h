/* Kernels' declared types, as the device compiler laid them out. */
#ifndef EMBED_TYPE_H
#define EMBED_TYPE_H

#include "fail.h"
#include "map.h"
#include "text.h"

typedef enum {
    TYPE_VOID,
    TYPE_SCALAR, /* `name` is its C spelling */
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_CONST,
    TYPE_VOLATILE,
    TYPE_UNTYPED, /* a parameter of which only the size is known */
    TYPE_ENUM,    /* from here on, the header defines a name for the type */
    TYPE_STRUCT,
    TYPE_UNION,
    TYPE_OPAQUE, /* C cannot describe its contents */
    TYPE_INCOMPLETE,
    TYPE_KIND_COUNT
} type_kind;

#define TYPE_MOST_BYTES (UINT64_C(1) << 48)
enum { TYPE_MOST_DEPTH = 1024 };

typedef struct type type;

/* A member, a parameter, or an enumerator (whose `offset` is its value). */
typedef struct {
    const char *name;
    type *type;
    uint64_t offset;
} field;

struct type {
    type_kind kind;
    const char *name;     /* qualified, as in C++; "" if it has none */
    uint64_t size, align; /* `align` is a lower bound unless `exact` */
    bool exact;
    type *target; /* what a pointer, array or qualifier applies to */
    VEC(field) fields;
    const char *guard;    /* the include guard of the header that defines it, or "" */
    const char *spelling; /* how C names it once that header is included, or "" */
    bool plain;           /* host code can take offsetof each field by its name here */
    const char *key;      /* see type_key */
    size_t number;        /* scratch for walks over the graph */
};

typedef struct {
    const char *key; /* the kernel's symbol_name.signature */
    VEC(field) params;
} signature;

typedef VEC(signature *) signatures;

type *type_new(type_kind kind, const char *name, uint64_t size, type *target);
type *type_unqualified(type *of);

static inline bool type_is_named(const type *of) {
    return of->kind >= TYPE_ENUM;
}

/* Equal for types with equal names, fields and offsets. A named type behind a pointer counts by
 * its name alone, which ends cycles. */
const char *type_key(type *of);

/* The first field that two compilers put in different places, or NULL. */
const char *signature_conflict(const signature *a, const signature *b);

span signatures_write(signatures list);
bool signatures_read(const char *path, signatures *out);

#endif
