/* COFF, for GNU ld, lld and Microsoft's linker. COFF has no weak definitions, so each weak name
 * gets a section of its own that the linker keeps one copy of, as __declspec(selectany) does. */
#include "object.h"

#include "foreign.h"

enum { PACK = 1, DATA, FIRST_WEAK };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, SELECT_ANY = 2, SYMBOL_BYTES = 18 };
enum { ADDRESS_X86_64 = 1, ADDRESS_AARCH64 = 14 };
enum { INITIALIZED = 0x40, COMDAT = 0x1000, ALIGN_16 = 0x500000, READABLE = 0x40000000 };
#define WRITABLE 0x80000000U

typedef struct {
    buffer sections, tail, symbols, names; /* `tail` is all that follows the pack */
    uint64_t tail_offset;
} object;

static void add_number(buffer *out, uint64_t value, size_t size) {
    buf_add(out, &value, size);
}

/* Offsets count from the start of the table, where its size is. */
static uint32_t add_name(object *out, const char *name) {
    uint32_t offset = (uint32_t)(sizeof(uint32_t) + out->names.size);
    buf_add(&out->names, name, strlen(name) + 1);
    return offset;
}

static uint32_t add_symbol(object *out, const char *name, size_t section, unsigned storage,
                           unsigned auxiliaries) {
    uint32_t index = (uint32_t)(out->symbols.size / SYMBOL_BYTES);
    add_number(&out->symbols, (uint64_t)add_name(out, name) << 32, 8);
    buf_zeros(&out->symbols, 4); /* the value */
    add_number(&out->symbols, section, 4);
    add_number(&out->symbols, storage | auxiliaries << 8, 2);
    return index;
}

/* Gives the index of the section's own symbol. */
static uint32_t add_section(object *out, const char *name, kiln_coff_section header) {
    const char *field =
        strlen(name) > sizeof header.name ? str_format("/%u", add_name(out, name)) : name;
    memcpy(header.name, field, strnlen(field, sizeof header.name));
    header.flags |= INITIALIZED | READABLE | ALIGN_16;
    buf_add(&out->sections, &header, sizeof header);
    uint32_t symbol = add_symbol(out, name, out->sections.size / sizeof header, CLASS_STATIC, 1);
    add_number(&out->symbols, header.size, 4);
    add_number(&out->symbols, header.relocation_count, 2);
    buf_zeros(&out->symbols, 8); /* line numbers, checksum, associated section */
    add_number(&out->symbols, header.flags & COMDAT ? SELECT_ANY : 0, 4);
    return symbol;
}

static uint32_t here(const object *out) {
    return (uint32_t)(out->tail_offset + out->tail.size);
}

static void add_relocation(object *out, const object_plan *plan, uint32_t offset, uint32_t symbol) {
    add_number(&out->tail, offset, 4);
    add_number(&out->tail, symbol, 4);
    add_number(&out->tail, plan->platform->aarch64 ? ADDRESS_AARCH64 : ADDRESS_X86_64, 2);
}

static void add_library(object *out, const object_plan *plan, uint32_t pack_symbol) {
    span data = object_data(plan);
    object_imports imports = object_list_imports(plan);
    add_section(out, ".data",
                (kiln_coff_section){.size = (uint32_t)data.size,
                                    .offset = here(out),
                                    .relocations = here(out) + (uint32_t)data.size,
                                    .relocation_count = (uint16_t)(imports.count + 1),
                                    .flags = WRITABLE});
    buf_add(&out->tail, data.data, data.size);
    add_relocation(out, plan, offsetof(kiln_library, bytes), pack_symbol);
    EACH(i, imports)
        add_relocation(out, plan, imports.at[i].offset,
                       add_symbol(out, imports.at[i].symbol, 0, CLASS_EXTERNAL, 0));
    EACH(i, plan->strong)
        add_symbol(out, plan->strong.at[i], DATA, CLASS_EXTERNAL, 0);
}

pieces object_write_coff(const object_plan *plan) {
    size_t count = DATA + plan->weak.count;
    uint32_t size = (uint32_t)pieces_size(plan->pack);
    uint32_t start = (uint32_t)round_up(
        sizeof(kiln_coff_header) + count * sizeof(kiln_coff_section), KILN_PACK_ALIGN);
    object out = {.tail_offset = start + size};
    add_library(&out, plan,
                add_section(&out, size ? KILN_SECTION : ".rdata",
                            (kiln_coff_section){.size = size, .offset = size ? start : 0}));
    EACH(i, plan->weak) {
        /* GNU ld tells copies by their section's name, which is therefore the one that gcc uses. */
        add_section(
            &out, str_format(".data$%s", plan->weak.at[i]),
            (kiln_coff_section){.size = 1, .offset = here(&out), .flags = WRITABLE | COMDAT});
        add_symbol(&out, plan->weak.at[i], FIRST_WEAK + i, CLASS_EXTERNAL, 0);
        buf_char(&out.tail, 0);
    }
    kiln_coff_header header = {.machine =
                                   plan->platform->aarch64 ? KILN_COFF_AARCH64 : KILN_COFF_X86_64,
                               .section_count = (uint16_t)count,
                               .symbols = here(&out),
                               .symbol_count = (uint32_t)(out.symbols.size / SYMBOL_BYTES)};
    buf_add(&out.tail, out.symbols.data, out.symbols.size);
    add_number(&out.tail, sizeof(uint32_t) + out.names.size, 4);
    buf_add(&out.tail, out.names.data, out.names.size);
    buf_align(&out.tail, 8);

    buffer head = {0};
    buf_add(&head, &header, sizeof header);
    buf_add(&head, out.sections.data, out.sections.size);
    buf_align(&head, KILN_PACK_ALIGN);
    return object_join(buf_span(&head), plan, buf_span(&out.tail));
}
