/* Reads one line of Triton's IR:
 *   tt.func public @add(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("x"), %n: i32) ... */
#include "triton.h"

#include <stdlib.h>

enum { LARGEST_DIVISOR = 1 << 30 };

static type *scalar_of(const char *name) {
    static const struct {
        const char *triton, *c;
        uint64_t size;
    } known[] = {{"i1", "bool", 1},     {"i8", "int8_t", 1},   {"i16", "int16_t", 2},
                 {"i32", "int32_t", 4}, {"i64", "int64_t", 8}, {"f32", "float", 4},
                 {"f64", "double", 8}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_equal(name, known[i].triton))
            return type_new(TYPE_SCALAR, known[i].c, known[i].size, NULL);
    return type_new(TYPE_UNTYPED, "", 0, NULL);
}

/* The IR knows neither const nor unsigned, so a pointer gets the type that any right one converts
 * to. */
static type *type_of(const char *text) {
    static const char pointer[] = "!tt.ptr<";
    if (!str_starts(text, pointer))
        return scalar_of(str_slice(text, text + strcspn(text, " ")));
    text += strlen(pointer);
    const char *element = str_slice(text, text + strcspn(text, ",>"));
    bool is_c_type = span_in(str_span(element), " f32 f64 ");
    return triton_pointer(is_c_type ? scalar_of(element) : type_new(TYPE_VOID, element, 0, NULL));
}

type *triton_pointer(type *element) {
    element = element ? element : type_new(TYPE_VOID, "", 0, NULL);
    return type_new(TYPE_POINTER, "", 8, type_new(TYPE_CONST, "", element->size, element));
}

/* The ',' or ')' that ends the parameter at `at`, or NULL. */
static const char *parameter_end(const char *at) {
    size_t depth = 0;
    for (bool quoted = false; *at && *at != '\n'; at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && !depth && (*at == ',' || *at == ')'))
            return at;
        else if (!quoted)
            depth += strchr("(<[{", *at) ? 1 : depth && strchr(")>]}", *at) ? SIZE_MAX : 0;
    }
    return NULL;
}

static bool read_parameter(const char *text, field *out) {
    static const char promise[] = "tt.divisibility = ";
    const char *colon = strstr(text, ": "), *attributes = strchr(text, '{');
    const char *divisor =
        attributes ? strstr(str_slice(attributes, attributes + strcspn(attributes, "}")), promise)
                   : NULL;
    if (*text != '%' || !colon)
        return false;
    *out = (field){str_slice(text + 1, colon), type_of(colon + 2),
                   divisor ? strtoull(divisor + strlen(promise), NULL, 10) : 1};
    return out->offset - 1 < LARGEST_DIVISOR && !(out->offset & (out->offset - 1));
}

bool triton_read_signature(const char *origin, span ir, signature *out) {
    const char *function = strstr(ir.data, "tt.func public @"),
               *at = function ? strchr(function, '(') : NULL;
    while (at && *at != ')' && at[1] != ')') {
        const char *start = at + 1 + strspn(at + 1, " ");
        field next;
        at = parameter_end(start);
        if (at && read_parameter(str_slice(start, at), &next))
            PUSH(out->params, next);
        else
            at = NULL;
    }
    return at || FAIL("%s: cannot read the kernel's parameters from Triton's IR; compile it again, "
                      "or upgrade kiln",
                      origin);
}
