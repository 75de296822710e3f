#include "type.h"

#include "hash.h"

#include <inttypes.h>

type *type_new(type_kind kind, const char *name, uint64_t size, type *target) {
    type *made = NEW(type);
    *made = (type){.kind = kind,
                   .name = name,
                   .size = size,
                   .align = size ? size : 1,
                   .target = target,
                   .guard = "",
                   .cxx_name = "",
                   .spelling = ""};
    return made;
}

type *type_unqualified(type *of) {
    while (of->kind == TYPE_CONST || of->kind == TYPE_VOLATILE)
        of = of->target;
    return of;
}

static const struct {
    bool named, has_target;
} kinds[TYPE_KIND_COUNT] = {
    [TYPE_POINTER] = {.has_target = true}, [TYPE_ARRAY] = {.has_target = true},
    [TYPE_CONST] = {.has_target = true},   [TYPE_VOLATILE] = {.has_target = true},
    [TYPE_BITS] = {.has_target = true},    [TYPE_ENUM] = {.named = true},
    [TYPE_STRUCT] = {.named = true},       [TYPE_UNION] = {.named = true},
    [TYPE_OPAQUE] = {.named = true},       [TYPE_INCOMPLETE] = {.named = true}};

bool type_is_named(const type *of) {
    return kinds[of->kind].named;
}

bool type_has_target(const type *of) {
    return kinds[of->kind].has_target;
}

type *type_innermost(type *of) {
    while (of->target)
        of = of->target;
    return of;
}

const char *type_scalar_class(const type *of) {
    if (str_equal(of->name, "bool"))
        return "bool";
    if (span_in(str_span(of->name), " float double "))
        return "float";
    return *of->name == 'u' || str_equal(of->name, "size_t") ? "unsigned" : "signed";
}

static void describe(type *of, bool by_name, buffer *out) {
    for (; of && !type_is_named(of); of = of->target) {
        by_name = by_name || of->kind == TYPE_POINTER;
        bool sized = of->kind != TYPE_CONST && of->kind != TYPE_VOLATILE;
        buf_format(out, "%d %s %" PRIu64 ",", of->kind, of->kind == TYPE_VOID ? "" : of->name,
                   sized ? of->size : 0);
    }
    if (of)
        buf_text(out, by_name && *of->name ? of->name : type_key(of));
}

const char *type_key(type *of) {
    if (of->key)
        return of->key;
    of->key = "";
    buffer text = {0};
    if (type_is_named(of))
        buf_format(&text, "%d %s %" PRIu64, of->kind, of->name, of->size);
    else
        describe(of, false, &text);
    EACH(i, of->fields) {
        buf_format(&text, "\n%s %" PRIu64 " ", of->fields.at[i].name, of->fields.at[i].offset);
        describe(of->fields.at[i].type, false, &text);
    }
    of->key = str_format("%s", kiln_hash_hex(kiln_hash_bytes(text.data, text.size)).text);
    mem_free(text.data);
    return of->key;
}

bool signatures_have_incomplete_type(signatures list) {
    VEC(type *) pending = {0};
    map seen = {0};
    EACH(i, list)
        EACH(p, list.at[i]->params)
            PUSH(pending, list.at[i]->params.at[p].type);
    EACH(i, pending) {
        const type *next = type_innermost(pending.at[i]);
        if (next->kind == TYPE_INCOMPLETE)
            return true;
        if (next->kind == TYPE_ENUM || !next->fields.count)
            continue;
        if (map_tally(&seen, str_format("%p", (const void *)next)) == 1)
            EACH(f, next->fields)
                PUSH(pending, next->fields.at[f].type);
    }
    return false;
}
