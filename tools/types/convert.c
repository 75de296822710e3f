/* From DWARF's types to the header's. The three compilers describe one type in different ways, and
 * this file makes them agree. What C cannot say becomes opaque bytes. */
#include "declared.h"

#include "names.h"

enum {
    ENCODING_BOOL = 2,
    ENCODING_FLOAT = 4,
    ENCODING_SIGNED,
    ENCODING_SIGNED_CHAR,
    ENCODING_UNSIGNED,
    ENCODING_UNSIGNED_CHAR,
    ENCODING_UTF = 16
};
enum { DEEPEST_TYPE = 512, POINTER_BYTES = 8 };

static type *void_type(void) {
    return type_new(TYPE_VOID, "", 0, NULL);
}

static type *opaque(const char *name, uint64_t size) {
    type *made = type_new(size ? TYPE_OPAQUE : TYPE_INCOMPLETE, name, size, NULL);
    made->align = size ? size & (0 - size) : 1;
    return made;
}

static const char *scalar_name(const die *entry) {
    if (entry->encoding == ENCODING_BOOL && entry->size == 1)
        return "bool";
    if (entry->encoding == ENCODING_FLOAT)
        return span_in(str_span(entry->name), " float double ") ? entry->name : NULL;
    if (str_equal(entry->name, "char"))
        return "char";
    bool is_signed = entry->encoding == ENCODING_SIGNED || entry->encoding == ENCODING_SIGNED_CHAR;
    if (!is_signed && entry->encoding != ENCODING_UNSIGNED &&
        entry->encoding != ENCODING_UNSIGNED_CHAR && entry->encoding != ENCODING_UTF)
        return NULL;
    const char *word = entry->size == 1                   ? "char"
                       : entry->size == 2                 ? "short"
                       : entry->size == 4                 ? "int"
                       : entry->size != 8                 ? NULL
                       : strstr(entry->name, "long long") ? "long long"
                                                          : "long";
    return word ? str_format("%s%s",
                             !is_signed         ? "unsigned "
                             : entry->size == 1 ? "signed "
                                                : "",
                             word)
                : NULL;
}

static type *convert_base(const die *entry) {
    const char *name = scalar_name(entry);
    return name ? type_new(TYPE_SCALAR, name, entry->size, NULL) : opaque(entry->name, entry->size);
}

type *type_through_typedef(const char *name, type *target) {
    static const char standard[] = " size_t ptrdiff_t intptr_t uintptr_t int8_t uint8_t int16_t "
                                   "uint16_t int32_t uint32_t int64_t uint64_t ";
    const char *plain = name + (str_starts(name, "std::") ? strlen("std::") : 0);
    bool kept = target->kind == TYPE_SCALAR && span_in(str_span(plain), standard);
    return kept ? type_new(TYPE_SCALAR, plain, target->size, NULL) : target;
}

type *type_qualified(type_kind qualifier, type *target) {
    type *made = type_new(qualifier, "", target->size, target);
    made->align = target->align;
    return made;
}

static type *convert_typedef(type_reader *reader, const die *entry) {
    const char *name = dwarf_qualified_name(&reader->debug, entry);
    type *target = type_through_typedef(name, type_of_die(reader, entry->type));
    if (type_is_named(target) && !*target->name) { /* typedef struct { ... } name; */
        target->name = name;
        type_find_home(reader, entry, target);
    }
    return target;
}

static type *convert_array(type_reader *reader, const die *entry) {
    type *made = type_of_die(reader, entry->type);
    VEC(uint64_t) counts = {0};
    for (const die *child = entry->child; child; child = child->sibling)
        if (child->tag == TAG_SUBRANGE)
            PUSH(counts, child->count);
    while (counts.count) {
        uint64_t count = counts.at[--counts.count];
        if (count == 0 || made->size == 0 || count > UINT32_MAX || made->size > UINT32_MAX)
            return void_type();
        made = type_new(TYPE_ARRAY, "", made->size * count, made);
        made->align = made->target->align;
    }
    return entry->irregular ? opaque("", entry->size ? entry->size : made->size) : made;
}

static type *convert_enum(type_reader *reader, const die *entry, const char *name) {
    type *made = type_new(TYPE_ENUM, name,
                          entry->size ? entry->size : type_of_die(reader, entry->type)->size, NULL);
    if (made->size != 1 && made->size != 2 && made->size != 4 && made->size != 8)
        return opaque(name, made->size);
    for (const die *child = entry->child; child; child = child->sibling) {
        const char *full = name_of_symbol(child->name).source, *colon = strrchr(full, ':');
        if (child->tag == TAG_ENUMERATOR)
            PUSH(made->fields, (field){.name = colon ? colon + 1 : full, .offset = child->value});
    }
    return made;
}

static void add_lanes(type *to, type *element, unsigned count) {
    static const char *const lanes[] = {"x", "y", "z", "w"};
    for (unsigned i = 0; i < count && i < COUNT_OF(lanes); i++)
        PUSH(to->fields, (field){.name = lanes[i], .type = element, .offset = i * element->size});
}

/* HIP builds CUDA's small types out of templates, unions and compiler vectors. */
static bool convert_vendor_type(type *made) {
    unsigned lanes = 1;
    const char *element = name_vector_element(made->name, &lanes);
    bool half = !element;
    if (!type_vendor_guard(made->name))
        return false;
    lanes = half ? 1U + str_ends(made->name, "2") : lanes;
    type *lane = type_new(TYPE_SCALAR, half ? "uint16_t" : element, made->size / lanes, NULL);
    add_lanes(made, lane, lanes);
    made->align = lanes == 3 ? lane->align : made->size < 16 ? made->size : 16;
    made->guard = type_vendor_guard(made->name);
    made->spelling = half ? "" : made->name;
    made->plain = !half;
    return true;
}

static bool is_empty(const type *of) {
    return of->kind == TYPE_STRUCT && of->fields.count == 0;
}

static void add_field(type *to, const char *name, type *of, uint64_t offset) {
    PUSH(to->fields, (field){.name = name, .type = of, .offset = offset});
}

/* What the compiler adds for virtual functions and bases has another name and type in each, and
 * only nvcc says where a virtual base is. */
static void add_virtual(type *to, const die *member, type *of) {
    to->kind = TYPE_OPAQUE;
    if (member->tag == TAG_INHERITANCE || str_starts(member->name, "__v_")) {
        add_field(to, str_format("(virtual %s)", of->name), of, 0);
        return;
    }
    add_field(to, "(vtable)", type_new(TYPE_UNTYPED, "", POINTER_BYTES, NULL), member->location);
}

static void add_bit_field(type *to, const die *member, type *of) {
    to->kind = TYPE_OPAQUE;
    if (!*member->name) /* padding, which only nvcc mentions */
        return;
    type *bits = type_new(TYPE_BITS, "", member->bit_size, of);
    bits->align = 1;
    add_field(to, member->name, bits, dwarf_first_bit(member, of->size));
}

static void add_base(type *to, const type *base, uint64_t location) {
    if (base->kind != TYPE_STRUCT)
        to->kind = TYPE_OPAQUE;
    for (size_t i = 0; base != to && base->kind != TYPE_ENUM && i < base->fields.count; i++) {
        const field *next = &base->fields.at[i];
        add_field(to, next->name, next->type,
                  next->offset + location * (next->type->kind == TYPE_BITS ? 8 : 1));
    }
}

/* A flexible array or a pointer to a member, neither of which can be a parameter's type. */
static type *sizeless_member_type(type_reader *reader, const die *member) {
    const die *entry = dwarf_at(&reader->debug, member->type);
    for (int depth = 0; entry && depth < DEEPEST_TYPE; depth++) {
        if (entry->tag != TAG_TYPEDEF && entry->tag != TAG_CONST && entry->tag != TAG_VOLATILE)
            break;
        entry = dwarf_at(&reader->debug, entry->type);
    }
    if (entry && entry->tag == TAG_MEMBER_POINTER) {
        const die *target = dwarf_at(&reader->debug, entry->type);
        bool to_function = target && target->tag == TAG_FUNCTION_TYPE;
        return opaque("", to_function ? 2 * POINTER_BYTES : POINTER_BYTES);
    }
    type *element = entry && entry->tag == TAG_ARRAY ? type_of_die(reader, entry->type) : NULL;
    return element && element->size ? type_new(TYPE_ARRAY, "", 0, element) : NULL;
}

static void add_member(type_reader *reader, const die *member, type *to) {
    /* nvcc writes a base class as a member __b_<name>, a virtual one as __v_<name>, and a vtable
     * pointer as __vptr. */
    bool base = member->tag == TAG_INHERITANCE || str_starts(member->name, "__b_");
    if (member->declaration || (member->tag != TAG_MEMBER && !base) ||
        str_starts(member->name, "__nv_no_debug_dummy"))
        return;
    type *of = type_unqualified(type_of_die(reader, member->type));
    to->align = of->align > to->align ? of->align : to->align;
    to->align = member->align > to->align ? member->align : to->align;
    to->plain = to->plain && !base && *member->name;
    if (member->irregular || str_starts(member->name, "__vptr") ||
        str_starts(member->name, "__v_")) {
        add_virtual(to, member, of);
    } else if (member->bit_size || member->has_bit_offset) {
        add_bit_field(to, member, of);
    } else if (base) {
        add_base(to, of, member->location);
    } else if (!is_empty(of) || !str_starts(member->name, "__dummy")) {
        of = of->size ? of : sizeless_member_type(reader, member);
        if (of)
            add_field(to, member->name, of, member->location);
    }
}

/* nvcc records no alignments, and no compiler records packing, but offsets betray both. */
static void infer_alignment(type *of) {
    uint64_t end = 0, largest = of->size & (0 - of->size);
    EACH(i, of->fields) {
        field member = of->fields.at[i];
        if (member.type->kind == TYPE_BITS) {
            end = (member.offset + member.type->size + 7) / 8;
            continue;
        }
        if (!member.type->size)
            continue;
        if (member.offset % member.type->align)
            largest = largest < (member.offset & (0 - member.offset))
                          ? largest
                          : member.offset & (0 - member.offset);
        while (of->align < largest && round_up(end, of->align) < member.offset)
            of->align *= 2;
        end = member.offset + member.type->size > end ? member.offset + member.type->size : end;
    }
    while (end && of->kind != TYPE_OPAQUE && of->align < largest &&
           round_up(end, of->align) < of->size)
        of->align *= 2;
    of->align = of->align < largest ? of->align : largest;
}

static type *convert_record(type_reader *reader, die *entry, const char *name) {
    if (entry->declaration ||
        entry->size == 0) { /* nvcc lays out only what the source looks into */
        type *incomplete = opaque(name, 0);
        type_find_home(reader, entry, incomplete);
        return incomplete;
    }
    type *made =
        type_new(entry->tag == TAG_UNION ? TYPE_UNION : TYPE_STRUCT, name, entry->size, NULL);
    entry->converted = made; /* its members may point back at it */
    if (convert_vendor_type(made))
        return made;
    made->align = entry->align ? entry->align : 1;
    made->plain = true;
    for (const die *child = entry->child; child; child = child->sibling)
        add_member(reader, child, made);
    infer_alignment(made);
    type_find_home(reader, entry, made);
    return made;
}

static const char *name_of(const type_reader *reader, const die *entry) {
    /* nvcc numbers what has no name: __C10, __E3, or an {unnamed type#1}. */
    if ((str_starts(entry->name, "__C") || str_starts(entry->name, "__E")) &&
        is_digit(entry->name[3]))
        return "";
    const char *name = dwarf_qualified_name(&reader->debug, entry);
    return str_ends(name, "}") ? "" : name;
}

static type *convert(type_reader *reader, die *entry) {
    type *made;
    switch (entry->tag) {
    case TAG_BASE:
        return convert_base(entry);
    case TAG_TYPEDEF:
        return convert_typedef(reader, entry);
    case TAG_RESTRICT:
        return type_of_die(reader, entry->type);
    case TAG_POINTER:
    case TAG_REFERENCE:
    case TAG_RVALUE_REFERENCE:
        return type_new(TYPE_POINTER, "", POINTER_BYTES, type_of_die(reader, entry->type));
    case TAG_CONST:
    case TAG_VOLATILE:
        return type_qualified(entry->tag == TAG_CONST ? TYPE_CONST : TYPE_VOLATILE,
                              type_of_die(reader, entry->type));
    case TAG_ARRAY:
        return convert_array(reader, entry);
    case TAG_ENUM:
        made = convert_enum(reader, entry, name_of(reader, entry));
        type_find_home(reader, entry, made);
        return made;
    case TAG_STRUCT:
    case TAG_CLASS:
    case TAG_UNION:
        return convert_record(reader, entry, name_of(reader, entry));
    default:
        return void_type();
    }
}

type *type_of_die(type_reader *reader, uint64_t offset) {
    die *entry = dwarf_at(&reader->debug, offset);
    if (!entry || (!entry->converted && reader->depth == DEEPEST_TYPE))
        return void_type();
    if (!entry->converted) {
        reader->depth++;
        entry->converted = convert(reader, entry);
        reader->depth--;
    }
    return entry->converted;
}
