/* For `void twice(int n, float *x)`:
 *
 *   {"kernels":[0],"signatures":[[["n",0],["x",1]]],
 *    "types":[["scalar","int",4,4,[]],["pointer","",8,8,2],["scalar","float",4,4,[]]]}
 *
 * `kernels` has the number of each kernel's signature, in the pack's order. A type is its kind,
 * name, size and alignment, and then its target, its [name, type, offset] fields or its
 * [name, value] enumerators. The Python package reads this from stored packs, so add to it only. */
#include "declarations.h"

#include <inttypes.h>

/* Names are only for messages, and CUTLASS's run to kilobytes. */
enum { LONGEST_NAME = 80 };

typedef struct {
    const library *lib;
    VEC(type *) types;
    map numbers; /* of the types, by identity */
} describer;

static const char *const kind_names[TYPE_KIND_COUNT] = {
    [TYPE_VOID] = "void",       [TYPE_SCALAR] = "scalar", [TYPE_POINTER] = "pointer",
    [TYPE_ARRAY] = "array",     [TYPE_CONST] = "const",   [TYPE_INCOMPLETE] = "incomplete",
    [TYPE_UNTYPED] = "untyped", [TYPE_ENUM] = "enum",     [TYPE_STRUCT] = "struct",
    [TYPE_UNION] = "union",     [TYPE_OPAQUE] = "opaque", [TYPE_BITS] = "bits"};

/* A type's key knows a pointee by its name only, and Triton's element types not at all. */
static const char *identity_of(const describer *state, type *of) {
    type *inner = type_innermost(of);
    const catalog_entry *entry =
        type_is_named(inner) ? library_catalog_find(state->lib, inner) : NULL;
    return str_format("%s %s", type_key(of), entry ? type_key(entry->type) : inner->name);
}

static size_t number_of(describer *state, type *of) {
    while (of->kind == TYPE_VOLATILE)
        of = of->target;
    if (type_is_named(of))
        of = library_catalog_find(state->lib, of)->type;
    const char *identity = identity_of(state, of);
    size_t *number = map_get(&state->numbers, identity);
    if (!number) {
        number = NEW(size_t);
        *number = state->types.count;
        map_put(&state->numbers, identity, number);
        PUSH(state->types, of);
    }
    return *number;
}

static void write_fields(describer *state, const type *of, buffer *out) {
    buf_char(out, '[');
    EACH(i, of->fields) {
        const field *next = &of->fields.at[i];
        buf_text(out, i ? ",[" : "[");
        buf_json(out, next->name);
        if (of->kind == TYPE_ENUM)
            buf_format(out, ",%" PRId64 "]", (int64_t)next->offset);
        else
            buf_format(out, ",%zu,%" PRIu64 "]", number_of(state, next->type), next->offset);
    }
    buf_char(out, ']');
}

static void write_type(describer *state, const type *of, buffer *out) {
    buf_format(out, "[\"%s\",", kind_names[of->kind]);
    buf_json(out, strlen(of->name) > LONGEST_NAME ? str_format("%.*s...", LONGEST_NAME, of->name)
                                                  : of->name);
    buf_format(out, ",%" PRIu64 ",%" PRIu64 ",", of->size, of->align);
    if (of->target)
        buf_format(out, "%zu", number_of(state, of->target));
    else
        write_fields(state, of, out);
    buf_char(out, ']');
}

static const char *signature_text(describer *state, const signature *declared) {
    buffer text = {0};
    buf_char(&text, '[');
    EACH(i, declared->params) {
        buf_text(&text, i ? ",[" : "[");
        buf_json(&text, declared->params.at[i].name);
        type *of = declared->params.at[i].type;
        if (declared->pointees_vary && of->kind == TYPE_POINTER)
            of = type_new(TYPE_POINTER, "", of->size,
                          type_new(TYPE_CONST, "", 0, type_new(TYPE_VOID, "", 0, NULL)));
        buf_format(&text, ",%zu]", number_of(state, of));
    }
    buf_char(&text, ']');
    return text.data;
}

static bool declares_anything(const library *lib) {
    EACH(k, lib->kernels) {
        const signature *declared = lib->kernels.at[k]->declared;
        EACH(i, declared->params)
            if (*declared->params.at[i].name || declared->params.at[i].type->kind != TYPE_UNTYPED)
                return true;
    }
    return false;
}

span library_describe_declarations(const library *lib) {
    describer state = {.lib = lib};
    buffer out = {0};
    strings distinct = {0};
    map numbers = {0};
    if (!declares_anything(lib))
        return (span){0};
    buf_text(&out, "{\"kernels\":[");
    EACH(k, lib->kernels) {
        const char *text = signature_text(&state, lib->kernels.at[k]->declared);
        if (!map_get(&numbers, text)) {
            map_put(&numbers, text, str_format("%zu", distinct.count));
            PUSH(distinct, text);
        }
        buf_format(&out, "%s%s", k ? "," : "", (const char *)map_get(&numbers, text));
    }
    buf_format(&out, "],\"signatures\":[%s],\"types\":[", str_join(distinct, ","));
    EACH(i, state.types) { /* the list grows as types mention others */
        buf_text(&out, i ? "," : "");
        write_type(&state, state.types.at[i], &out);
    }
    buf_text(&out, "]}");
    return buf_span(&out);
}
