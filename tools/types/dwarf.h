/* DWARF 2 to 4, as far as declared types need it. nvcc, clang and g++ all write it, so one reader
 * learns the kernels' types from each vendor's own compiler. */
#ifndef TYPES_DWARF_H
#define TYPES_DWARF_H

#include "elf_file.h"
#include "ir.h"

enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUM = 0x04,
    TAG_PARAMETER = 0x05,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_REFERENCE = 0x10,
    TAG_STRUCT = 0x13,
    TAG_FUNCTION_TYPE = 0x15,
    TAG_TYPEDEF = 0x16,
    TAG_UNION = 0x17,
    TAG_INHERITANCE = 0x1c,
    TAG_MEMBER_POINTER = 0x1f,
    TAG_SUBRANGE = 0x21,
    TAG_BASE = 0x24,
    TAG_CONST = 0x26,
    TAG_ENUMERATOR = 0x28,
    TAG_FUNCTION = 0x2e,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37,
    TAG_NAMESPACE = 0x39,
    TAG_UNSPECIFIED = 0x3b,
    TAG_RVALUE_REFERENCE = 0x42,
    TAG_PARAMETER_PACK = 0x4108
};

typedef struct die {
    uint64_t offset, tag;
    const char *name, *linkage_name;
    uint64_t type, origin; /* offsets of other entries, or 0 */
    uint64_t size, align, location, count, value, encoding, file, line, address;
    uint64_t bit_size, bit_offset, data_bit_offset; /* a bit-field has one of the two offsets */
    bool has_bit_offset, declaration, external;
    bool irregular; /* a virtual base, a vtable pointer or a compiler's vector */
    struct die *parent, *child, *sibling;
    void *converted;
} die;

typedef struct {
    span info, abbreviations, text;
    strings files;      /* by number; "" where unknown */
    VEC(die *) entries; /* by offset */
} dwarf;

bool dwarf_from_ptx(const ir_module *ptx, dwarf *out);

/* `file` is a relocatable object. An address is then what dwarf_address gives for its symbol. */
bool dwarf_from_elf(const elf_file *file, dwarf *out);
uint64_t dwarf_address(const elf_file *file, const elf_symbol *symbol);

/* Fills `entries` from the sections. */
bool dwarf_parse(dwarf *debug);
die *dwarf_at(const dwarf *debug, uint64_t offset);

/* A bit-field's first bit, counted from the start of its struct. */
uint64_t dwarf_first_bit(const die *member, uint64_t type_size);

/* With its namespaces and enclosing types, spelled as name_portable does; "" if it has none. */
const char *dwarf_qualified_name(const dwarf *debug, const die *entry);

#endif
