#include "type.h"

#include "file.h"
#include "hash.h"
#include "record.h"

#include <inttypes.h>
#include <stdlib.h>

type *type_new(type_kind kind, const char *name, uint64_t size, type *target) {
    type *made = NEW(type);
    *made = (type){.kind = kind,
                   .name = name,
                   .size = size,
                   .align = size ? size : 1,
                   .target = target,
                   .guard = "",
                   .spelling = ""};
    return made;
}

type *type_unqualified(type *of) {
    while (of->kind == TYPE_CONST || of->kind == TYPE_VOLATILE)
        of = of->target;
    return of;
}

static void describe(type *of, bool by_name, buffer *out) {
    for (; of && !type_is_named(of); of = of->target) {
        by_name = by_name || of->kind == TYPE_POINTER;
        bool sized = of->kind != TYPE_CONST && of->kind != TYPE_VOLATILE;
        buf_format(out, "%d %s %" PRIu64 ",", of->kind, of->name, sized ? of->size : 0);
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

static const char *layout_conflict(type *a, type *b, int pointers_left) {
    a = type_unqualified(a);
    b = type_unqualified(b);
    if (a->kind == b->kind && a->target)
        return a->kind == TYPE_POINTER && pointers_left-- == 0
                   ? NULL
                   : layout_conflict(a->target, b->target, pointers_left);
    if (a->kind != TYPE_STRUCT || b->kind != TYPE_STRUCT)
        return NULL;
    if (a->size != b->size)
        return str_format("the size of %s", a->name);
    EACH(i, a->fields) {
        EACH(j, b->fields) {
            const field *x = &a->fields.at[i], *y = &b->fields.at[j];
            if (!*x->name || !str_equal(x->name, y->name))
                continue;
            const char *conflict = x->offset != y->offset
                                       ? str_format("the offset of %s::%s", a->name, x->name)
                                       : layout_conflict(x->type, y->type, pointers_left);
            if (conflict)
                return conflict;
        }
    }
    return NULL;
}

const char *signature_conflict(const signature *a, const signature *b) {
    const char *conflict = NULL;
    for (size_t i = 0; !conflict && i < a->params.count && i < b->params.count; i++)
        conflict = layout_conflict(a->params.at[i].type, b->params.at[i].type, 1);
    return conflict;
}

typedef VEC(type *) type_list;

static const char *number_text(uint64_t value) {
    return str_format("%" PRIu64, value);
}

/* Types are numbered from 1 in the order of their first mention. */
static const char *mention(type *of, type_list *seen) {
    if (of && (of->number == 0 || of->number > seen->count || seen->at[of->number - 1] != of)) {
        PUSH(*seen, of);
        of->number = seen->count;
    }
    return number_text(of ? of->number : 0);
}

static void add_fields(strings *values, const field *fields, size_t count, type_list *seen) {
    for (size_t i = 0; i < count; i++)
        strings_add(values, STRINGS(fields[i].name, mention(fields[i].type, seen),
                                    number_text(fields[i].offset)));
}

span signatures_write(signatures list) {
    buffer out = {0};
    type_list seen = {0};
    EACH(i, list) {
        strings values = {0};
        PUSH(values, list.at[i]->key);
        add_fields(&values, list.at[i]->params.at, list.at[i]->params.count, &seen);
        record_write(&out, "kernel", values);
    }
    EACH(i, seen) {
        const type *of = seen.at[i];
        strings values = {0};
        strings_add(&values, STRINGS(number_text(of->kind), of->name, number_text(of->size),
                                     number_text(of->align), number_text(of->exact),
                                     mention(of->target, &seen), of->guard, of->spelling,
                                     number_text(of->plain)));
        add_fields(&values, of->fields.at, of->fields.count, &seen);
        record_write(&out, "type", values);
    }
    return buf_span(&out);
}

enum { KERNEL_HEAD = 2, TYPE_HEAD = 10, FIELD_WIDTH = 3 };

static uint64_t number_of(const char *text) {
    return strtoull(text, NULL, 10);
}

static type *numbered(type_list types, const char *text) {
    uint64_t number = number_of(text);
    return number && number <= types.count ? types.at[number - 1] : NULL;
}

static bool read_fields(strings line, size_t head, type_list types, type *into) {
    for (size_t i = head; i + FIELD_WIDTH <= line.count; i += FIELD_WIDTH) {
        field next = {line.at[i], numbered(types, line.at[i + 1]), number_of(line.at[i + 2])};
        if (into->kind != TYPE_ENUM && (!next.type || next.offset > TYPE_MOST_BYTES))
            return false;
        PUSH(into->fields, next);
    }
    return true;
}

static bool read_type(strings line, type_list types, type *out) {
    if (line.count < TYPE_HEAD || number_of(line.at[1]) >= TYPE_KIND_COUNT)
        return false;
    *out = (type){.kind = (type_kind)number_of(line.at[1]),
                  .name = line.at[2],
                  .size = number_of(line.at[3]),
                  .align = number_of(line.at[4]),
                  .exact = number_of(line.at[5]),
                  .target = numbered(types, line.at[6]),
                  .guard = line.at[7],
                  .spelling = line.at[8],
                  .plain = number_of(line.at[9])};
    bool derived = out->kind >= TYPE_POINTER && out->kind <= TYPE_VOLATILE;
    bool has_fields = out->kind >= TYPE_ENUM && out->kind <= TYPE_UNION;
    return out->align && !(out->align & (out->align - 1)) && out->align <= TYPE_MOST_BYTES &&
           out->size <= TYPE_MOST_BYTES && derived == (out->target != NULL) &&
           (has_fields || line.count == TYPE_HEAD) && read_fields(line, TYPE_HEAD, types, out);
}

/* Whether walks over the type end: it is not its own target, and does not hold itself by value.
 * Each type's `number` remembers its height. */
static bool is_finite(type *of, size_t depth) {
    if (!of || of->number)
        return !of || depth + of->number <= TYPE_MOST_DEPTH;
    size_t links = 0;
    for (const type *next = of->target; next && links <= TYPE_MOST_DEPTH; next = next->target)
        links++;
    TRY(depth + links < TYPE_MOST_DEPTH &&
        (of->kind != TYPE_ARRAY || (of->target && of->target->size)));
    size_t height = 0;
    for (size_t i = 0; i <= of->fields.count; i++) {
        type *held = i < of->fields.count       ? of->fields.at[i].type
                     : of->kind == TYPE_POINTER ? NULL
                                                : of->target;
        TRY(is_finite(held, depth + 1));
        height = held && held->number > height ? held->number : height;
    }
    of->number = height + 1;
    return true;
}

bool signatures_read(const char *path, signatures *out) {
    span text;
    TRY(file_read(path, &text));
    records lines = record_parse(text);
    type_list types = {0};
    EACH(i, lines)
        if (str_equal(lines.at[i].at[0], "type"))
            PUSH(types, NEW(type));
    size_t next = 0;
    EACH(i, lines) {
        strings line = lines.at[i];
        type params = {0};
        bool is_type = str_equal(line.at[0], "type") && next < types.count;
        if (is_type ? !read_type(line, types, types.at[next++])
                    : line.count < KERNEL_HEAD || !read_fields(line, KERNEL_HEAD, types, &params))
            return FAIL("%s:%zu: this build file is damaged; delete it and run make again", path,
                        i + 1);
        if (!is_type) {
            signature *kernel = NEW(signature);
            *kernel = (signature){line.at[1], {params.fields.at, params.fields.count}};
            PUSH(*out, kernel);
        }
    }
    EACH(i, types)
        if (!is_finite(types.at[i], 0))
            return FAIL(
                "%s: a kernel's parameter types nest more than %d deep; flatten them, or, if "
                "this build file is damaged, delete it and run make again",
                path, TYPE_MOST_DEPTH);
    return true;
}
