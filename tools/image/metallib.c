#include "metallib.h"

#include "image.h"
#include "metal/air.h"
#include "metal/function_list.h"

#include <stdio.h>

enum { POINTER_BYTES = 8, DEEPEST_STRUCT = 16, MOST_FIELDS = 4096 };

typedef struct {
    const image *from;
    image_symbols *kernels; /* one of these two is filled */
    signatures *declared;
    kiln_air_kernel air;
    size_t fields_left;
} reader;

bool metallib_starts(span bytes) {
    return span_starts(bytes, KILN_METALLIB_MAGIC);
}

static const char *string_of(const reader *state, kiln_air_node node) {
    return str_format("%s", kiln_air_string(&state->air, node).text);
}

static type *scalar_type(const char *name) {
    static const struct {
        const char *metal, *c;
        uint32_t size;
    } scalars[] = {
        {"bool", "bool", 1},         {"char", "signed char", 1},      {"uchar", "unsigned char", 1},
        {"short", "short", 2},       {"ushort", "unsigned short", 2}, {"int", "int", 4},
        {"uint", "unsigned int", 4}, {"long", "int64_t", 8},          {"ulong", "uint64_t", 8},
        {"float", "float", 4}};
    for (size_t i = 0; i < COUNT_OF(scalars); i++)
        if (str_equal(name, scalars[i].metal))
            return type_new(TYPE_SCALAR, scalars[i].c, scalars[i].size, NULL);
    return NULL;
}

/* float3 or packed_uint2, as a struct of x, y, z and w. */
static void add_lanes(type *to) {
    const char *name = to->name + (str_starts(to->name, "packed_") ? strlen("packed_") : 0);
    const char *last = name + strlen(name) - (*name != 0);
    type *lane = *last >= '2' && *last <= '4' ? scalar_type(str_slice(name, last)) : NULL;
    uint64_t count = (uint64_t)(*last - '0');
    for (uint64_t i = 0; lane && count * lane->size <= to->size && i < count; i++)
        PUSH(to->fields, (field){str_format("%c", "xyzw"[i]), lane, i * lane->size});
}

static type *type_of(reader *state, const char *name, uint32_t size, uint64_t align,
                     kiln_air_node fields, unsigned depth);

/* Each field is its offset, size, array length, type and name. A struct's own fields come before
 * them, after a key. Anything else leaves the struct opaque. */
static bool add_fields(reader *state, type *to, kiln_air_node list, unsigned depth) {
    const kiln_air_kernel *air = &state->air;
    for (uint64_t at = 0; at < kiln_air_length(air, list); at += 5) {
        kiln_air_node inner = 0;
        if (str_equal(string_of(state, kiln_air_member(air, list, at)), "air.struct_type_info")) {
            inner = kiln_air_member(air, list, at + 1);
            at += 2;
        }
        uint32_t offset = kiln_air_number(air, kiln_air_member(air, list, at)),
                 size = kiln_air_number(air, kiln_air_member(air, list, at + 1)),
                 length = kiln_air_number(air, kiln_air_member(air, list, at + 2));
        uint64_t bytes = (uint64_t)size * (length ? length : 1);
        TRY(size && offset <= to->size && bytes <= to->size - offset && depth < DEEPEST_STRUCT &&
            state->fields_left);
        state->fields_left--;
        /* No field's alignment is recorded; this is the most that it can be. */
        uint64_t bits = offset | size | to->align;
        type *member = type_of(state, string_of(state, kiln_air_member(air, list, at + 3)), size,
                               bits & (0 - bits), inner, depth + 1);
        if (length) {
            member = type_new(TYPE_ARRAY, "", bytes, member);
            member->align = member->target->align;
        }
        PUSH(to->fields,
             (field){string_of(state, kiln_air_member(air, list, at + 4)), member, offset});
    }
    return true;
}

static type *type_of(reader *state, const char *name, uint32_t size, uint64_t align,
                     kiln_air_node fields, unsigned depth) {
    type *made = scalar_type(name);
    if (made && made->size == size)
        return made;
    made = type_new(TYPE_STRUCT, name, size, NULL);
    made->align = align;
    made->exact = depth == 0;
    if (!fields)
        add_lanes(made);
    else if (!add_fields(state, made, fields, depth))
        made->fields.count = 0;
    /* A nested type that is a packed vector or a struct needs no more than its fields do. */
    uint64_t needed = 1;
    EACH(i, made->fields)
        needed = made->fields.at[i].type->align > needed ? made->fields.at[i].type->align : needed;
    if (depth && made->fields.count && (fields || str_starts(name, "packed_")) && needed < align)
        made->align = needed;
    made->kind = made->fields.count ? TYPE_STRUCT : TYPE_OPAQUE;
    return made;
}

static bool has_layout(const kiln_air_param *param) {
    return param->size && param->size < UINT32_MAX && param->align &&
           !(param->align & (param->align - 1)) && param->size % param->align == 0;
}

static type *param_type(reader *state, const kiln_air_param *param) {
    bool data = param->kind == KILN_AIR_VALUE || param->kind == KILN_AIR_POINTER;
    const char *name = string_of(state, param->type_name);
    type *target = type_new(TYPE_VOID, "", 0, NULL);
    state->fields_left = MOST_FIELDS;
    /* Metal's atomic_uint and the like wrap one scalar, and are all called the same. */
    bool atomic = str_equal(name, "metal::_atomic");
    if (data && has_layout(param) && !str_equal(name, "void"))
        target = type_of(state, name, param->size, param->align, param->fields, 0);
    if (atomic && target->fields.count == 1)
        target = target->fields.at[0].type;
    if (param->kind == KILN_AIR_VALUE)
        return target->size == param->size ? target : type_new(TYPE_UNTYPED, "", param->size, NULL);
    if (data && param->read_only) {
        target = type_new(TYPE_CONST, "", target->size, target);
        target->align = target->target->align;
    }
    return type_new(TYPE_POINTER, "", POINTER_BYTES, target);
}

static void add_kernel(reader *state, const char *name) {
    image_symbol kernel = {.symbol = name};
    signature *declared = NEW(signature);
    declared->key = name_of_symbol(name).signature;
    for (const kiln_air_param *param = state->air.params;
         param < state->air.params + state->air.count; param++) {
        if (param->kind == KILN_AIR_SHARED)
            continue;
        bool value = param->kind == KILN_AIR_VALUE;
        image_add_param(&kernel, value ? param->size : POINTER_BYTES,
                        !value              ? POINTER_BYTES
                        : has_layout(param) ? param->align
                                            : 1);
        if (state->declared)
            PUSH(declared->params,
                 (field){string_of(state, param->name), param_type(state, param), 0});
    }
    if (state->declared)
        PUSH(*state->declared, declared);
    else
        PUSH(*state->kernels, kernel);
}

static kiln_status visit(void *context, const char *name, const void *bitcode, size_t size) {
    reader *state = context;
    kiln_status status = kiln_air_read(bitcode, size, &state->air);
    if (status == KILN_OK)
        add_kernel(state, name);
    else
        kiln_error_prepend("kernel '%s'", name);
    kiln_air_free(&state->air);
    if (status == KILN_ERROR_UNSUPPORTED && state->declared)
        fprintf(stderr, "kiln: %s: %s; it is left out\n", state->from->origin, kiln_last_error());
    return status == KILN_ERROR_UNSUPPORTED ? KILN_OK : status;
}

static bool walk(reader *state) {
    span bytes = state->from->bytes;
    if (kiln_metallib_walk(bytes.data, bytes.size, visit, state) != KILN_OK)
        return FAIL("%s: %s", state->from->origin, kiln_last_error());
    return true;
}

bool metallib_read(image *out) {
    out->target.vendor = KILN_VENDOR_METAL;
    return walk(&(reader){.from = out, .kernels = &out->kernels});
}

bool metallib_declare(const library *lib, signatures *out) {
    EACH(m, lib->modules)
        EACH(i, lib->modules.at[m]->images) {
            const image *next = lib->modules.at[m]->images.at[i];
            if (next->target.vendor == KILN_VENDOR_METAL)
                TRY(walk(&(reader){.from = next, .declared = out}));
        }
    return true;
}
