/* The file in which one build step leaves kernels' types for the next: a record for each kernel,
 * then one for each type. */
#include "type.h"

#include "file.h"
#include "record.h"

#include <inttypes.h>
#include <stdlib.h>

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
        strings_add(&values, STRINGS(list.at[i]->key, number_text(list.at[i]->from_source),
                                     number_text(list.at[i]->internal)));
        add_fields(&values, list.at[i]->params.at, list.at[i]->params.count, &seen);
        record_write(&out, "kernel", values);
    }
    EACH(i, seen) {
        const type *of = seen.at[i];
        strings values = {0};
        strings_add(&values, STRINGS(number_text(of->kind), of->name, number_text(of->size),
                                     number_text(of->align), number_text(of->exact),
                                     mention(of->target, &seen), of->guard, of->spelling,
                                     number_text(of->plain), of->cxx_name));
        add_fields(&values, of->fields.at, of->fields.count, &seen);
        record_write(&out, "type", values);
    }
    return buf_span(&out);
}

enum { KERNEL_HEAD = 4, TYPE_HEAD = 11, FIELD_WIDTH = 3 };

static uint64_t number_of(const char *text) {
    return strtoull(text, NULL, 10);
}

static type *numbered(type_list types, const char *text) {
    uint64_t number = number_of(text);
    return number && number <= types.count ? types.at[number - 1] : NULL;
}

static bool read_fields(strings line, size_t head, type_list types, type *into) {
    for (size_t i = head; i + FIELD_WIDTH <= line.count; i += FIELD_WIDTH) {
        field next = {.name = line.at[i],
                      .type = numbered(types, line.at[i + 1]),
                      .offset = number_of(line.at[i + 2])};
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
                  .plain = number_of(line.at[9]),
                  .cxx_name = line.at[10]};
    if (!out->align || (out->align & (out->align - 1)) || out->align > TYPE_MOST_BYTES)
        return false;
    if (out->size > TYPE_MOST_BYTES || type_has_target(out) != (out->target != NULL))
        return false;
    if (line.count > TYPE_HEAD && (!type_is_named(out) || out->kind == TYPE_INCOMPLETE))
        return false;
    return read_fields(line, TYPE_HEAD, types, out);
}

static bool read_kernel(strings line, type_list types, signatures *out) {
    type holder = {0};
    if (line.count < KERNEL_HEAD || !read_fields(line, KERNEL_HEAD, types, &holder))
        return false;
    signature *kernel = NEW(signature);
    *kernel = (signature){.key = line.at[1],
                          .params = {.at = holder.fields.at, .count = holder.fields.count},
                          .from_source = number_of(line.at[2]),
                          .internal = number_of(line.at[3])};
    PUSH(*out, kernel);
    return true;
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
        bool read = str_equal(line.at[0], "type") && next < types.count
                        ? read_type(line, types, types.at[next++])
                        : read_kernel(line, types, out);
        if (!read)
            return FAIL("%s:%zu: this build file is damaged; delete it and run make again", path,
                        i + 1);
    }
    EACH(i, types)
        if (!is_finite(types.at[i], 0))
            return FAIL(
                "%s: a kernel's parameter types nest more than %d deep; flatten them, or, if "
                "this build file is damaged, delete it and run make again",
                path, TYPE_MOST_DEPTH);
    return true;
}
