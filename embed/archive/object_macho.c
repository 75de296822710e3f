/* Mach-O, for Apple's linker and lld. */
#include "object.h"

#include "foreign.h"

#include <stdio.h>

enum { CPU_X86_64 = 0x1000007, SUBTYPE_X86_64 = 3, CPU_AARCH64 = 0x100000c, KIND_OBJECT = 1 };
enum { SYMBOLS_COMMAND = 2, GROUPS_COMMAND = 0xb, VERSION_COMMAND = 0x32 };
enum { PLATFORM_MACOS = 1, OLDEST_MACOS = 11 << 16, ALL_ACCESS = 7, ALIGN_16 = 4 };
enum { EXTERNAL = 1, IN_SECTION = 0xe, HIDDEN = 0x10, WEAK_DEFINITION = 0x80 };
enum { POINTER_TO_SYMBOL = 3 << 25 | 1 << 27 }; /* a relocation of 8 bytes, on either processor */
enum { PACK = 1, DATA };

typedef struct {
    kiln_macho_header header;
    kiln_macho_segment segment;
    kiln_macho_section sections[2];
    struct {
        uint32_t command, size, platform, oldest, sdk, tool_count;
    } version;
    struct {
        uint32_t command, size, offset, count, names, names_size;
    } symbols;
    struct {
        uint32_t command, size;
        kiln_range local, defined, undefined, unused[6];
    } groups;
} commands;

typedef struct {
    uint32_t name;
    uint8_t type, section;
    uint16_t flags;
    uint64_t address;
} symbol;

typedef struct {
    VEC(symbol) symbols;
    buffer names;
} table;

static uint32_t add_symbol(table *out, const char *name, symbol entry) {
    entry.name = (uint32_t)out->names.size;
    buf_format(&out->names, "_%s%c", name, 0);
    return (uint32_t)PUSH(out->symbols, entry);
}

/* Gives the relocations. The symbols come in the format's order: local, defined, undefined. */
static span add_symbols(table *out, const object_plan *plan, commands *head) {
    symbol library = {0, IN_SECTION | EXTERNAL | HIDDEN, DATA, 0, head->sections[1].address};
    object_imports imports = object_list_imports(plan);
    buffer relocations = {0};
    buf_char(&out->names, 0);
    uint32_t pack = add_symbol(out, "kiln_pack_bytes", (symbol){0, IN_SECTION, PACK, 0, 0});
    buf_add(&relocations, (uint32_t[]){offsetof(kiln_library, bytes), POINTER_TO_SYMBOL | pack}, 8);
    EACH(i, plan->strong)
        add_symbol(out, plan->strong.at[i], library);
    library.flags = WEAK_DEFINITION;
    EACH(i, plan->weak)
        add_symbol(out, plan->weak.at[i], library);
    head->groups.local = (kiln_range){0, 1};
    head->groups.defined = (kiln_range){1, (uint32_t)out->symbols.count - 1};
    head->groups.undefined = (kiln_range){(uint32_t)out->symbols.count, (uint32_t)imports.count};
    EACH(i, imports) {
        uint32_t index = add_symbol(out, imports.at[i].symbol, (symbol){.type = EXTERNAL});
        buf_add(&relocations, (uint32_t[]){imports.at[i].offset, POINTER_TO_SYMBOL | index}, 8);
    }
    buf_align(&out->names, 8);
    return buf_span(&relocations);
}

pieces object_write_macho(const object_plan *plan) {
    _Static_assert(sizeof(commands) % 8 == 0, "load commands have no gaps");
    uint64_t pack_size = pieces_size(plan->pack);
    span data = object_data(plan);
    bool aarch64 = plan->platform->aarch64;
    uint32_t start = (uint32_t)round_up(sizeof(commands), KILN_PACK_ALIGN);
    uint32_t end = start + (uint32_t)(pack_size + data.size);
    commands head = {
        {KILN_MACHO_MAGIC, aarch64 ? CPU_AARCH64 : CPU_X86_64, aarch64 ? 0 : SUBTYPE_X86_64,
         KIND_OBJECT, 4, sizeof head - sizeof head.header, 0, 0},
        {KILN_MACHO_SEGMENT_COMMAND, sizeof head.segment + sizeof head.sections, "", 0, end - start,
         start, end - start, ALL_ACCESS, ALL_ACCESS, 2, 0},
        {{.name = KILN_MACHO_SECTION, KILN_MACHO_SEGMENT, 0, pack_size, start, ALIGN_16},
         {.name = "__data",
          "__DATA",
          pack_size,
          data.size,
          start + (uint32_t)pack_size,
          ALIGN_16,
          end}},
        {VERSION_COMMAND, sizeof head.version, PLATFORM_MACOS, OLDEST_MACOS, 0, 0},
        {.command = SYMBOLS_COMMAND, .size = sizeof head.symbols},
        {.command = GROUPS_COMMAND, .size = sizeof head.groups}};
    if (!pack_size)
        snprintf(head.sections[0].name, sizeof head.sections[0].name, "__const");

    table all = {0};
    span relocations = add_symbols(&all, plan, &head);
    head.sections[1].relocation_count = (uint32_t)relocations.size / 8;
    head.symbols.offset = end + (uint32_t)relocations.size;
    head.symbols.count = (uint32_t)all.symbols.count;
    head.symbols.names = head.symbols.offset + head.symbols.count * (uint32_t)sizeof(symbol);
    head.symbols.names_size = (uint32_t)all.names.size;

    buffer front = {0}, tail = {0};
    buf_add(&front, &head, sizeof head);
    buf_align(&front, KILN_PACK_ALIGN);
    buf_add(&tail, data.data, data.size);
    buf_add(&tail, relocations.data, relocations.size);
    buf_add(&tail, all.symbols.at, all.symbols.count * sizeof(symbol));
    buf_add(&tail, all.names.data, all.names.size);
    return object_join(buf_span(&front), plan, buf_span(&tail));
}
