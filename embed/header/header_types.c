/* The header's types. Each named type is a mirror of the device's, or the program's own where it
 * has one; either way the compiler checks it against the device compiler's layout. */
#include "header_types.h"

#include <inttypes.h>

/* A device's long has 8 bytes, and Windows's has 4. */
static const char *scalar_name(const header *state, const type *of) {
    bool widen = library_platform(state->lib)->system == SYSTEM_WINDOWS && of->size == 8 &&
                 (str_equal(of->name, "long") || str_equal(of->name, "unsigned long"));
    return widen ? str_format("%s long", of->name) : of->name;
}

static const char *declare(const header *state, type *of, const char *name,
                           const char *qualifiers) {
    const char *gap = *name ? " " : "";
    switch (of->kind) {
    case TYPE_CONST:
    case TYPE_VOLATILE: {
        const char *word = of->kind == TYPE_CONST ? "const " : "volatile ";
        return declare(state, of->target, name,
                       strstr(qualifiers, word) ? qualifiers
                                                : str_format("%s%s", qualifiers, word));
    }
    case TYPE_POINTER: {
        bool to_array = type_unqualified(of->target)->kind == TYPE_ARRAY;
        return declare(state, of->target,
                       str_format(to_array ? "(*%s%s)" : "*%s%s", qualifiers, name), "");
    }
    case TYPE_ARRAY:
        return declare(state, of->target,
                       str_format("%s[%" PRIu64 "]", name, of->size / of->target->size),
                       qualifiers);
    case TYPE_BITS:
        return declare(state, of->target, name, qualifiers);
    case TYPE_VOID:
        return str_format("%svoid%s%s", qualifiers, gap, name);
    case TYPE_UNTYPED:
        return str_format("kiln_arg%s%s", gap, name);
    default:
        return str_format("%s%s%s%s", qualifiers,
                          of->kind == TYPE_SCALAR ? scalar_name(state, of)
                                                  : library_catalog_find(state->lib, of)->c_name,
                          gap, name);
    }
}

const char *header_declare(const header *state, type *of, const char *name) {
    return declare(state, type_unqualified(of), name, "");
}

/* What a field or parameter is made of, once arrays and qualifiers are peeled off. */
static type *element_of(type *of) {
    while (of->target && of->kind != TYPE_POINTER)
        of = of->target;
    return of;
}

static uint64_t align_of(const header *state, type *of) {
    of = element_of(of);
    return type_is_named(of) ? library_catalog_find(state->lib, of)->type->align : of->align;
}

static const char *override_of(const header *state, const catalog_entry *entry) {
    return str_format("%s_TYPE_%s", state->macro, entry->c_name + strlen(state->prefix) + 1);
}

static const char *enum_storage(const type *of) {
    bool negative = false, fits_signed = true;
    EACH(i, of->fields) {
        negative = negative || (int64_t)of->fields.at[i].offset < 0;
        fits_signed = fits_signed && of->fields.at[i].offset <= INT32_MAX;
    }
    return str_format("%sint%" PRIu64 "_t", negative || (fits_signed && of->size == 4) ? "" : "u",
                      of->size * 8);
}

static void write_enumerators(header *state, const catalog_entry *entry) {
    EACH(i, entry->type->fields) {
        field constant = entry->type->fields.at[i];
        const char *name = header_claim(
            state, str_format("%s_%s", entry->c_name + strlen(state->prefix) + 1, constant.name),
            "value");
        int64_t value = (int64_t)constant.offset;
        /* The least value of a type is no literal of it. */
        const char *number =
            value < 0 ? str_format("(%" PRId64 " - 1)", value + 1) : str_format("%" PRId64, value);
        if (state->for_bindgen)
            buf_format(&state->out, "static const %s %s = (%s)%s;\n", entry->c_name, name,
                       entry->c_name, number);
        else
            buf_format(&state->out, "#define %s ((%s)%s)\n", name, entry->c_name, number);
    }
}

static void write_name(header *state, const catalog_entry *entry) {
    const type *of = entry->type;
    const char *override = override_of(state, entry);
    buf_format(&state->out, "\n/* %s%s */\n", header_comment(entry->hint),
               of->kind == TYPE_OPAQUE
                   ? ": C cannot describe it, so copy its bytes in, or name your own type"
                   : "");
    if (*of->guard) {
        buf_format(&state->out,
                   "#if defined(%s) && !defined(%s) && !defined(%s_OWN_TYPES)\n#ifdef "
                   "__cplusplus\n#define %s ::%s\n",
                   str_replace(of->guard, " ", ") && defined("), override, state->macro, override,
                   *of->cxx_name ? of->cxx_name : of->name);
        if (*of->spelling)
            buf_format(&state->out, "#else\n#define %s %s\n", override, of->spelling);
        buf_text(&state->out, "#endif\n#endif\n");
    }
    const char *mirror =
        of->kind == TYPE_ENUM
            ? enum_storage(of)
            : str_format("%s %s", of->kind == TYPE_UNION ? "union" : "struct", entry->c_name);
    buf_format(&state->out, "#ifdef %s\ntypedef %s %s;\n#else\ntypedef %s %s;\n#endif\n", override,
               override, entry->c_name, mirror, entry->c_name);
    if (of->kind == TYPE_ENUM)
        write_enumerators(state, entry);
}

static const char *alignas_text(const header *state, uint64_t wanted, uint64_t natural) {
    return wanted > natural ? str_format("%s_ALIGNAS(%" PRIu64 ") ", state->macro, wanted) : "";
}

typedef struct {
    buffer members, checks;
    bool packed;
} body;

/* Gaps are closed by alignment where that explains them, since a padding member would get in the
 * way of initializer lists. Fails if C's rules cannot put a member where the device has it. */
static bool lay_out(const header *state, const catalog_entry *entry, body *out) {
    const type *of = entry->type;
    uint64_t end = 0;
    map scope = {0};
    uint64_t first_align =
        of->align; /* the first member carries it, unless another has it anyway */
    EACH(i, of->fields)
        if (of->fields.at[i].type->size && align_of(state, of->fields.at[i].type) >= of->align)
            first_align = 1;
    EACH(i, of->fields) {
        field member = of->fields.at[i];
        if (!member.type->size) /* a flexible array, which C++ does not have */
            continue;
        uint64_t natural = align_of(state, member.type);
        out->packed = out->packed || natural > of->align;
        natural = natural > of->align ? of->align : natural;
        uint64_t start = of->kind == TYPE_UNION ? 0 : end,
                 wanted = i == 0 && first_align > natural ? first_align : natural;
        if (member.offset < start || (member.offset & (natural - 1)))
            return false;
        while (wanted < of->align && round_up(start, wanted) < member.offset)
            wanted *= 2;
        if (round_up(start, wanted) != member.offset) {
            buf_format(&out->members, "    %sunsigned char kiln_padding%zu[%" PRIu64 "];\n",
                       alignas_text(state, i ? 1 : first_align, 1), i, member.offset - start);
            wanted = natural;
        }
        const char *name = header_local_name(member.name, "member", i, &scope);
        buf_format(&out->members, "    %s%s;\n", alignas_text(state, wanted, natural),
                   header_declare(state, member.type, name));
        buf_format(&out->checks,
                   "%s_ASSERT(offsetof(%s, %s) == %" PRIu64 ", \"the offset of %s.%s\");\n",
                   state->macro, entry->c_name, name, member.offset, entry->c_name, name);
        end = member.offset + member.type->size > end ? member.offset + member.type->size : end;
    }
    if (round_up(end, of->align) < of->size)
        buf_format(&out->members, "    unsigned char kiln_padding[%" PRIu64 "];\n",
                   of->size - (of->kind == TYPE_UNION ? 0 : end));
    return out->members.size && end && end <= of->size;
}

static void write_definition(header *state, catalog_entry *entry);

static void define_what_it_holds(header *state, type *of) {
    bool needed = true;
    for (; of && !type_is_named(of); of = of->target)
        needed = of->kind == TYPE_ARRAY || (needed && of->kind != TYPE_POINTER);
    if (of && needed)
        write_definition(state, library_catalog_find(state->lib, of));
}

/* The mirror of a struct with bit-fields has only bytes, but the program's own has the fields. */
static void check_own_offsets(header *state, const catalog_entry *entry) {
    buffer checks = {0};
    EACH(i, entry->type->fields) {
        const field *member = &entry->type->fields.at[i];
        if (!is_word_char(*member->name)) /* it is polymorphic, and offsetof does not apply */
            return;
        if (member->type->kind != TYPE_BITS)
            buf_format(&checks,
                       "%s_ASSERT(offsetof(%s, %s) == %" PRIu64 ", \"the offset of %s.%s\");\n",
                       state->macro, entry->c_name, member->name, member->offset, entry->c_name,
                       member->name);
    }
    if (checks.size)
        buf_format(&state->out, "#ifdef %s\n%s#endif\n", override_of(state, entry), checks.data);
}

static void write_record(header *state, const catalog_entry *entry) {
    const type *of = entry->type;
    buffer *out = &state->out;
    body laid_out = {0};
    if (of->kind == TYPE_OPAQUE || !lay_out(state, entry, &laid_out)) {
        laid_out = (body){0};
        buf_format(&laid_out.members, "    %sunsigned char bytes[%" PRIu64 "];\n",
                   alignas_text(state, of->align, 1), of->size);
    }
    buf_format(out, "#ifndef %s\n", override_of(state, entry));
    if (laid_out.packed)
        buf_format(out, "#pragma pack(push, %" PRIu64 ")\n", of->align);
    buf_format(out, "%s %s {\n%s};\n%s", of->kind == TYPE_UNION ? "union" : "struct", entry->c_name,
               laid_out.members.data, laid_out.packed ? "#pragma pack(pop)\n" : "");
    /* The program's own type is held to all that is known for certain and that it can be asked. */
    const char *alignment =
        str_format("%s_ASSERT(%s_ALIGNOF(%s) == %" PRIu64 ", \"the alignment of %s\");\n",
                   state->macro, state->macro, entry->c_name, of->align, entry->c_name);
    const char *offsets = buf_str(&laid_out.checks);
    buf_format(out, "%s%s#endif\n%s%s", of->plain ? "" : offsets, of->exact ? "" : alignment,
               of->plain ? offsets : "", of->exact ? alignment : "");
    if (of->kind == TYPE_OPAQUE && of->plain)
        check_own_offsets(state, entry);
}

static void assert_size(header *state, const char *name, uint64_t size) {
    buf_format(&state->out, "%s_ASSERT(sizeof(%s) == %" PRIu64 ", \"the size of %s\");\n",
               state->macro, name, size, name);
}

static void write_definition(header *state, catalog_entry *entry) {
    if (entry->defined || entry->type->kind == TYPE_INCOMPLETE)
        return;
    entry->defined = true;
    for (size_t i = 0; entry->type->kind != TYPE_OPAQUE && i < entry->type->fields.count; i++)
        define_what_it_holds(state, entry->type->fields.at[i].type);
    buf_char(&state->out, '\n');
    if (entry->type->kind != TYPE_ENUM)
        write_record(state, entry);
    assert_size(state, entry->c_name, entry->type->size);
}

static void assert_scalar_sizes(header *state) {
    map seen = {0};
    EACH(k, state->lib->kernels) {
        const signature *declared = state->lib->kernels.at[k]->declared;
        EACH(i, declared->params) {
            const type *of = declared->params.at[i].type;
            const char *name = of->kind == TYPE_POINTER  ? "void *"
                               : of->kind == TYPE_SCALAR ? scalar_name(state, of)
                                                         : NULL;
            if (!name || map_tally(&seen, name) > 1)
                continue;
            buf_text(&state->out, seen.count == 1 ? "\n" : "");
            assert_size(state, name, of->size);
        }
    }
}

void header_write_types(header *state) {
    library *lib = state->lib;
    EACH(i, lib->catalog)
        write_name(state, lib->catalog.at[i]);
    EACH(i, lib->catalog)
        write_definition(state, lib->catalog.at[i]);
    assert_scalar_sizes(state);
}
