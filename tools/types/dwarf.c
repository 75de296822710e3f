#include "dwarf.h"

#include "names.h"

enum {
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0b,
    AT_BIT_OFFSET = 0x0c,
    AT_BIT_SIZE = 0x0d,
    AT_LOW_PC = 0x11,
    AT_CONST_VALUE = 0x1c,
    AT_UPPER_BOUND = 0x2f,
    AT_ABSTRACT_ORIGIN = 0x31,
    AT_ARTIFICIAL = 0x34,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_DECL_FILE = 0x3a,
    AT_DECL_LINE = 0x3b,
    AT_DECLARATION = 0x3c,
    AT_ENCODING = 0x3e,
    AT_EXTERNAL = 0x3f,
    AT_SPECIFICATION = 0x47,
    AT_TYPE = 0x49,
    AT_VIRTUALITY = 0x4c,
    AT_DATA_BIT_OFFSET = 0x6b,
    AT_LINKAGE_NAME = 0x6e,
    AT_ALIGNMENT = 0x88,
    AT_MIPS_LINKAGE_NAME = 0x2007,
    AT_GNU_VECTOR = 0x2107
};

enum {
    FORM_ADDR = 0x01,
    FORM_BLOCK2 = 0x03,
    FORM_BLOCK4,
    FORM_DATA2,
    FORM_DATA4,
    FORM_DATA8,
    FORM_STRING,
    FORM_BLOCK,
    FORM_BLOCK1,
    FORM_DATA1,
    FORM_FLAG,
    FORM_SDATA,
    FORM_STRP,
    FORM_UDATA,
    FORM_REF_ADDR,
    FORM_REF1,
    FORM_REF2,
    FORM_REF4,
    FORM_REF8,
    FORM_REF_UDATA,
    FORM_SEC_OFFSET = 0x17,
    FORM_EXPRLOC,
    FORM_FLAG_PRESENT
};

enum { OP_PLUS_UCONST = 0x23, MOST_ABBREVIATIONS = 1 << 20, DEEPEST_SCOPE = 256 };

typedef struct {
    uint64_t tag;
    bool has_children;
    cursor attributes;
} abbreviation;

typedef struct {
    cursor in;
    uint64_t start, version, address_size;
    VEC(abbreviation) abbreviations; /* by code */
} unit;

typedef struct {
    uint64_t number;
    const char *text;
    span block;
} value;

static bool read_abbreviations(cursor in, unit *out) {
    for (uint64_t code; (code = cursor_leb128(&in, false)) && code < MOST_ABBREVIATIONS;) {
        while (out->abbreviations.count <= code)
            PUSH(out->abbreviations, (abbreviation){0});
        abbreviation *next = &out->abbreviations.at[code];
        next->tag = cursor_leb128(&in, false);
        next->has_children = cursor_little(&in, 1);
        next->attributes = in;
        for (uint64_t name = 1; name; cursor_leb128(&in, false))
            name = cursor_leb128(&in, false);
    }
    return !in.overrun;
}

static value read_value(const dwarf *debug, unit *from, uint64_t form) {
    static const uint8_t widths[] = {
        [FORM_BLOCK2] = 2, [FORM_BLOCK4] = 4,   [FORM_DATA2] = 2,     [FORM_DATA4] = 4,
        [FORM_DATA8] = 8,  [FORM_BLOCK1] = 1,   [FORM_DATA1] = 1,     [FORM_FLAG] = 1,
        [FORM_STRP] = 4,   [FORM_REF_ADDR] = 4, [FORM_REF1] = 1,      [FORM_REF2] = 2,
        [FORM_REF4] = 4,   [FORM_REF8] = 8,     [FORM_SEC_OFFSET] = 4};
    cursor *in = &from->in;
    value out = {0};
    if (form == FORM_ADDR || (form == FORM_REF_ADDR && from->version == 2))
        out.number = cursor_little(in, from->address_size);
    else if (form < COUNT_OF(widths) && widths[form])
        out.number = cursor_little(in, widths[form]);
    else if (form == FORM_SDATA || form == FORM_UDATA || form == FORM_REF_UDATA ||
             form == FORM_BLOCK || form == FORM_EXPRLOC)
        out.number = cursor_leb128(in, form == FORM_SDATA);
    else if (form == FORM_STRING)
        out.text = cursor_string(in);
    else if (form == FORM_FLAG_PRESENT)
        out.number = 1;
    else
        in->overrun = true;

    if (form == FORM_STRP) {
        cursor table = cursor_at(debug->text, out.number);
        out.text = cursor_string(&table);
    } else if (form >= FORM_REF1 && form <= FORM_REF_UDATA) {
        out.number += from->start;
    } else if (form == FORM_BLOCK2 || form == FORM_BLOCK4 || form == FORM_BLOCK ||
               form == FORM_BLOCK1 || form == FORM_EXPRLOC) {
        out.block = cursor_bytes(in, out.number);
    }
    return out;
}

static void set_location(die *entry, value from) {
    cursor expression = cursor_at(from.block, 0);
    if (from.block.size && cursor_little(&expression, 1) != OP_PLUS_UCONST)
        entry->irregular = true;
    entry->location = from.block.size ? cursor_leb128(&expression, false) : from.number;
}

static uint64_t *number_in(die *entry, uint64_t attribute) {
    switch (attribute) {
    case AT_BYTE_SIZE:
        return &entry->size;
    case AT_LOW_PC:
        return &entry->address;
    case AT_CONST_VALUE:
        return &entry->value;
    case AT_ABSTRACT_ORIGIN:
    case AT_SPECIFICATION:
        return &entry->origin;
    case AT_COUNT:
        return &entry->count;
    case AT_DECL_FILE:
        return &entry->file;
    case AT_DECL_LINE:
        return &entry->line;
    case AT_ENCODING:
        return &entry->encoding;
    case AT_TYPE:
        return &entry->type;
    case AT_ALIGNMENT:
        return &entry->align;
    case AT_BIT_SIZE:
        return &entry->bit_size;
    case AT_BIT_OFFSET:
        return &entry->bit_offset;
    case AT_DATA_BIT_OFFSET:
        return &entry->data_bit_offset;
    default:
        return NULL;
    }
}

static void set_attribute(die *entry, uint64_t name, value from) {
    uint64_t *number = number_in(entry, name);
    if (number)
        *number = from.number;
    if (name == AT_NAME && from.text)
        entry->name = from.text;
    else if ((name == AT_LINKAGE_NAME || name == AT_MIPS_LINKAGE_NAME) && from.text)
        entry->linkage_name = from.text;
    else if (name == AT_UPPER_BOUND)
        entry->count = from.number + 1;
    else if (name == AT_MEMBER_LOCATION)
        set_location(entry, from);
    else if (name == AT_DECLARATION)
        entry->declaration = from.number;
    else if (name == AT_EXTERNAL)
        entry->external = from.number;
    else if (name == AT_BIT_OFFSET)
        entry->has_bit_offset = true;
    else if (name == AT_VIRTUALITY || name == AT_GNU_VECTOR ||
             (name == AT_ARTIFICIAL && entry->tag == TAG_MEMBER))
        entry->irregular = true;
}

/* The older attribute counts down from the top bit of a storage unit, and is negative for a packed
 * field that runs past it. */
uint64_t dwarf_first_bit(const die *member, uint64_t type_size) {
    if (!member->has_bit_offset)
        return member->location * 8 + member->data_bit_offset;
    uint64_t unit_end = member->location + (member->size ? member->size : type_size);
    return unit_end * 8 - member->bit_offset - member->bit_size;
}

static bool read_entries(dwarf *debug, unit *from) {
    die *parent = NULL, *previous = NULL;
    while (cursor_more(&from->in)) {
        uint64_t offset = from->in.at, code = cursor_leb128(&from->in, false);
        if (code == 0) {
            previous = parent;
            parent = parent ? parent->parent : NULL;
            continue;
        }
        TRY(code < from->abbreviations.count && from->abbreviations.at[code].tag);
        abbreviation shape = from->abbreviations.at[code];
        die *entry = NEW(die);
        *entry = (die){
            .offset = offset, .tag = shape.tag, .name = "", .linkage_name = "", .parent = parent};
        for (uint64_t name; (name = cursor_leb128(&shape.attributes, false));)
            set_attribute(entry, name,
                          read_value(debug, from, cursor_leb128(&shape.attributes, false)));
        if (previous)
            previous->sibling = entry;
        else if (parent)
            parent->child = entry;
        parent = shape.has_children ? entry : parent;
        previous = shape.has_children ? NULL : entry;
        PUSH(debug->entries, entry);
    }
    return !from->in.overrun;
}

bool dwarf_parse(dwarf *debug) {
    for (cursor all = cursor_at(debug->info, 0); cursor_more(&all);) {
        unit next = {.start = all.at};
        cursor_bytes(&all, cursor_little(&all, 4));
        next.in = cursor_at((span){debug->info.data, all.at}, next.start + 4);
        next.version = cursor_little(&next.in, 2);
        if (next.version < 2 || next.version > 4)
            return FAIL("the compiler wrote DWARF %u, and kiln reads 2 to 4; drop any -gdwarf "
                        "flag, or upgrade kiln",
                        (unsigned)next.version);
        cursor table = cursor_at(debug->abbreviations, cursor_little(&next.in, 4));
        next.address_size = cursor_little(&next.in, 1);
        if (all.overrun || !read_abbreviations(table, &next) || !read_entries(debug, &next))
            return FAIL("the compiler's debug information cannot be read at offset %zu",
                        next.in.at);
    }
    return true;
}

die *dwarf_at(const dwarf *debug, uint64_t offset) {
    size_t low = 0, high = debug->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (debug->entries.at[middle]->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < debug->entries.count && debug->entries.at[low]->offset == offset
               ? debug->entries.at[low]
               : NULL;
}

/* g++ has its own word order in template arguments, and the header's names must not depend on it.
 */
static const char *respell_integers(const char *name) {
    static const char *const pairs[][2] = {{"long long unsigned int", "unsigned long long"},
                                           {"long unsigned int", "unsigned long"},
                                           {"short unsigned int", "unsigned short"},
                                           {"long int", "long"},
                                           {"short int", "short"}};
    for (size_t i = 0; strchr(name, '<') && i < COUNT_OF(pairs); i++)
        name = str_replace(name, pairs[i][0], pairs[i][1]);
    return name;
}

const char *dwarf_qualified_name(const dwarf *debug, const die *entry) {
    const char *name = NULL;
    for (int depth = 0; entry && depth < DEEPEST_SCOPE; depth++) {
        const die *origin = dwarf_at(debug, entry->origin);
        if (origin) {
            entry = origin;
            continue;
        }
        /* nvcc has no scopes: it gives a nested name in mangled form. */
        if (!name && str_starts(entry->name, "_Z"))
            return name_of_symbol(entry->name).source;
        if (!name)
            name = entry->name;
        else if (*name && *entry->name && entry->parent && entry->tag != TAG_FUNCTION)
            name = str_format("%s::%s", entry->name, name);
        entry = entry->parent;
    }
    return name_portable(respell_integers(name ? name : ""));
}
