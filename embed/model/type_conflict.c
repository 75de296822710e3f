#include "type_conflict.h"

/* `place` names what has these types: "P::x", or "parameter 'out'". */
typedef struct {
    type *a, *b;
    const char *place;
} type_pair;

/* An IR's or an image's types are a guess at the source's, and Metal has types of its own. Such a
 * comparison is not `strict`, and covers only the layouts of structs. */
typedef struct {
    VEC(type_pair) pending;
    map seen; /* pairs of records, which may point at themselves */
    bool strict;
} comparison;

typedef VEC(field) field_list;

static bool is_record(const type *of) {
    return of->kind == TYPE_STRUCT || of->kind == TYPE_UNION || of->kind == TYPE_OPAQUE;
}

/* The vendors and the C++ libraries each fill their own types in their own way. */
static bool is_reserved(const char *name) {
    return name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
}

/* Compilers differ on which empty members they mention. */
static field_list fields_with_data(const type *of) {
    field_list kept = {0};
    EACH(i, of->fields) {
        const type *held = of->fields.at[i].type;
        if (held->kind != TYPE_STRUCT || held->fields.count)
            PUSH(kept, of->fields.at[i]);
    }
    return kept;
}

/* A field may hide one of a base class, so the n-th of a name is matched with the n-th. */
static const char **field_keys(field_list fields, map *by_key) {
    const char **keys = mem_alloc(fields.count * sizeof *keys);
    map counts = {0};
    EACH(i, fields) {
        keys[i] = str_format("%s#%zu", fields.at[i].name, map_tally(&counts, fields.at[i].name));
        map_put(by_key, keys[i], &fields.at[i]);
    }
    return keys;
}

static bool has_hidden_parts(field_list fields) {
    EACH(i, fields)
        if (fields.at[i].type->kind == TYPE_UNTYPED || is_reserved(fields.at[i].name))
            return true;
    return false;
}

static const char *compare_records(comparison *state, const type_pair *pair) {
    const type *a = pair->a, *b = pair->b;
    const char *name = *a->name ? a->name : pair->place;
    if (map_tally(&state->seen, str_format("%p %p", (const void *)a, (const void *)b)) > 1)
        return NULL;
    if (a->size != b->size)
        return str_format("the size of %s", name);
    if (is_reserved(a->name) || is_reserved(b->name))
        return NULL;
    field_list ours = fields_with_data(a), theirs = fields_with_data(b);
    bool same_fields = state->strict && !has_hidden_parts(ours) && !has_hidden_parts(theirs);
    map our_keys = {0}, their_keys = {0};
    const char **keys = field_keys(ours, &our_keys);
    field_keys(theirs, &their_keys);
    EACH(i, ours) {
        const field *mine = &ours.at[i], *other = map_get(&their_keys, keys[i]);
        const char *place = str_format("%s::%s", name, *mine->name ? mine->name : "(unnamed)");
        if (!other && same_fields)
            return str_format("whether there is a field %s", place);
        if (!other)
            continue;
        if (mine->offset != other->offset)
            return str_format("the offset of %s", place);
        PUSH(state->pending, (type_pair){.a = mine->type, .b = other->type, .place = place});
    }
    if (same_fields && ours.count != theirs.count)
        return str_format("the fields of %s", name);
    return NULL;
}

/* Compilers extend an enumerator's sign or not, as they please. */
static const char *compare_enums(const type *a, const type *b) {
    uint64_t mask = a->size && a->size < 8 ? (UINT64_C(1) << 8 * a->size) - 1 : UINT64_MAX;
    map theirs = {0};
    EACH(i, b->fields)
        map_put(&theirs, b->fields.at[i].name, &b->fields.at[i]);
    EACH(i, a->fields) {
        const field *other = map_get(&theirs, a->fields.at[i].name);
        if (other && ((other->offset ^ a->fields.at[i].offset) & mask))
            return str_format("the value of %s::%s", a->name, other->name);
    }
    return NULL;
}

static void complete(type *declared, const type *defined) {
    if (declared->kind != TYPE_INCOMPLETE || !is_record(defined))
        return;
    *declared = *defined;
    declared->key = NULL;
}

/* A type of which only the size is known, such as a pointer to a member, or __int128. */
static bool is_bare(const type *of) {
    return of->kind == TYPE_UNTYPED || (of->kind == TYPE_OPAQUE && !of->fields.count);
}

static bool is_unknown(const type *of) {
    return of->kind == TYPE_INCOMPLETE || (of->kind == TYPE_UNTYPED && !of->size);
}

/* nvcc describes some enums as their integers. */
static bool is_integer(const type *of) {
    return of->kind == TYPE_ENUM ||
           (of->kind == TYPE_SCALAR && !str_equal(type_scalar_class(of), "float"));
}

static const char *compare(comparison *state, type_pair pair) {
    type *a = pair.a = type_unqualified(pair.a), *b = pair.b = type_unqualified(pair.b);
    if (state->strict) {
        complete(a, b);
        complete(b, a);
    }
    if (is_unknown(a) || is_unknown(b))
        return NULL;
    bool same = a->size == b->size;
    if (is_bare(a) || is_bare(b))
        return same || !state->strict ? NULL : str_format("the size of %s", pair.place);
    if (is_record(a) && is_record(b))
        return compare_records(state, &pair);
    if (a->kind != b->kind)
        same = same && is_integer(a) && is_integer(b);
    else if (a->kind == TYPE_SCALAR)
        same = same && str_equal(type_scalar_class(a), type_scalar_class(b));
    else if (a->kind == TYPE_ENUM && same)
        return compare_enums(a, b);
    else if (type_has_target(a))
        PUSH(state->pending, (type_pair){.a = a->target, .b = b->target, .place = pair.place});
    return same || !state->strict ? NULL : str_format("the type of %s", pair.place);
}

/* A parameter may have another name in another source, but not that of another parameter. */
static const char *compare_order(const signature *a, const signature *b) {
    map theirs = {0};
    EACH(i, b->params)
        map_put(&theirs, b->params.at[i].name, &b->params.at[i]);
    for (size_t i = 0; i < a->params.count && i < b->params.count; i++) {
        const char *name = a->params.at[i].name;
        if (*name && map_get(&theirs, name) && !str_starts(b->params.at[i].name, name) &&
            !str_starts(name, b->params.at[i].name)) /* compilers number the names of a pack */
            return str_format("the position of parameter '%s'", name);
    }
    return NULL;
}

const char *signature_conflict(const signature *a, const signature *b) {
    comparison state = {.strict = a->from_source && b->from_source};
    for (size_t i = 0; i < a->params.count && i < b->params.count; i++) {
        const field *param = &a->params.at[i];
        PUSH(state.pending,
             (type_pair){.a = param->type,
                         .b = b->params.at[i].type,
                         .place = *param->name ? str_format("parameter '%s'", param->name)
                                               : str_format("parameter %zu", i + 1)});
    }
    const char *conflict = state.strict ? compare_order(a, b) : NULL;
    for (size_t i = 0; !conflict && i < state.pending.count; i++)
        conflict = compare(&state, state.pending.at[i]);
    return conflict;
}
