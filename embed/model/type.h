/* Kernels' declared types, as the device compiler laid them out. */
#ifndef EMBED_TYPE_H
#define EMBED_TYPE_H

#include "fail.h"
#include "map.h"
#include "text.h"

/* The numbers never change, since interface fingerprints hash them. */
typedef enum {
    TYPE_VOID = 0,   /* behind a pointer of Triton's, `name` is the IR's element type */
    TYPE_SCALAR = 1, /* `name` is its C spelling */
    TYPE_POINTER = 2,
    TYPE_ARRAY = 3, /* a flexible array member's `size` is 0 */
    TYPE_CONST = 4,
    TYPE_VOLATILE = 5,
    TYPE_UNTYPED = 6, /* only the size is known */
    TYPE_ENUM = 7,
    TYPE_STRUCT = 8,
    TYPE_UNION = 9,
    TYPE_OPAQUE = 10, /* C cannot lay out its fields, so the header has only its bytes */
    TYPE_INCOMPLETE = 11,
    TYPE_BITS = 12, /* a bit-field: `size`, and its field's `offset`, count bits */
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
    type *target; /* what a pointer, array, qualifier or bit-field applies to */
    VEC(field) fields;
    const char *guard;    /* the include guards of the headers that it needs, or "" */
    const char *cxx_name; /* how C++ names it once they are included, or "" for `name` */
    const char *spelling; /* how C names it then, or "" */
    bool plain;           /* host code can take offsetof each field by its name here */
    const char *key;      /* see type_key */
    size_t number;        /* scratch for walks over the graph */
};

typedef struct {
    const char *key; /* the kernel's symbol_name.signature */
    VEC(field) params;
    bool from_source;   /* the types are those of C++ source, not what an IR or an image implies */
    bool internal;      /* the kernel is its file's own: static, or built from something static */
    bool pointees_vary; /* between the kernel's variants or targets, as Triton's may */
} signature;

typedef VEC(signature *) signatures;

type *type_new(type_kind kind, const char *name, uint64_t size, type *target);
type *type_unqualified(type *of);

/* Whether the header defines a name for the type. */
bool type_is_named(const type *of);
bool type_has_target(const type *of);

/* The first type along the targets that has none: the S of `const S *[4]`. */
type *type_innermost(type *of);

/* For a scalar: "bool", "float", "signed" or "unsigned". A plain char counts as signed. */
const char *type_scalar_class(const type *of);

/* Equal for types with equal names, fields and offsets. A named type behind a pointer counts by
 * its name alone, which ends cycles. */
const char *type_key(type *of);

/* Whether some parameter reaches a struct that is only declared. */
bool signatures_have_incomplete_type(signatures list);

/* type_file.c: the build's file of types. */
span signatures_write(signatures list);
bool signatures_read(const char *path, signatures *out);

#endif
