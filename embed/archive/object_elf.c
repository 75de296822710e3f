/* ELF, for Linux. */
#include "object.h"

#include "format.h"
#include "kiln.h"

#include <elf.h>

/* `features` says that the object, having no code, is no obstacle to control-flow protection;
 * without the note the linker would turn that off for the whole program. */
typedef struct {
    uint16_t machine;
    uint32_t absolute, property, features;
    uint64_t large;
} processor;

static const processor x86_64 = {EM_X86_64, R_X86_64_64, 0xc0000002, 3, 0x10000000},
                       aarch64 = {EM_AARCH64, R_AARCH64_ABS64, 0xc0000000, 3, 0};

enum { LARGE_PACK = 256 << 20 };
enum { PACK = 1, DATA, RELOCATIONS, STACK_NOTE, PROPERTY_NOTE, SYMBOLS, NAMES, SECTION_COUNT };

typedef struct {
    processor abi;
    Elf64_Shdr sections[SECTION_COUNT];
    buffer tail, names, symbols; /* `tail` is all that follows the pack */
    uint64_t tail_offset;
} object;

static uint32_t add_name(object *out, const char *name) {
    buf_add(&out->names, name, strlen(name) + 1);
    return (uint32_t)(out->names.size - strlen(name) - 1);
}

static uint64_t add_symbol(object *out, const char *name, unsigned binding, uint16_t section) {
    Elf64_Sym symbol = {
        .st_name = add_name(out, name),
        .st_info = (unsigned char)ELF64_ST_INFO(binding, section ? STT_OBJECT : STT_NOTYPE),
        .st_other = binding == STB_LOCAL || !section ? STV_DEFAULT : STV_HIDDEN,
        .st_shndx = section,
        .st_size = out->sections[section].sh_size};
    buf_add(&out->symbols, &symbol, sizeof symbol);
    return out->symbols.size / sizeof symbol - 1;
}

static void add_section(object *out, int index, const char *name, Elf64_Shdr header,
                        const void *bytes) {
    buf_align(&out->tail, 8);
    header.sh_name = name ? add_name(out, name) : header.sh_name;
    header.sh_offset = out->tail_offset + out->tail.size;
    header.sh_addralign = header.sh_type == SHT_STRTAB ? 1 : 8;
    out->sections[index] = header;
    buf_add(&out->tail, bytes, header.sh_size);
}

static void add_library(object *out, const object_plan *plan) {
    span data = object_data(plan);
    object_imports imports = object_list_imports(plan);
    add_section(out, DATA, ".data.kiln",
                (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                             .sh_flags = SHF_ALLOC | SHF_WRITE,
                             .sh_size = data.size},
                data.data);
    add_symbol(out, "", STB_LOCAL, SHN_UNDEF);
    uint64_t pack = add_symbol(out, "kiln_pack_bytes", STB_LOCAL, PACK);
    Elf64_Rela *relocations = mem_alloc((1 + imports.count) * sizeof *relocations);
    relocations[0] = (Elf64_Rela){.r_offset = offsetof(kiln_library, bytes),
                                  .r_info = ELF64_R_INFO(pack, out->abi.absolute)};
    uint32_t locals = (uint32_t)(out->symbols.size / sizeof(Elf64_Sym));
    EACH(i, plan->strong)
        add_symbol(out, plan->strong.at[i], STB_GLOBAL, DATA);
    EACH(i, plan->weak)
        add_symbol(out, plan->weak.at[i], STB_WEAK, DATA);
    uint32_t count = 1;
    EACH(i, imports)
        relocations[count++] =
            (Elf64_Rela){imports.at[i].offset,
                         ELF64_R_INFO(add_symbol(out, imports.at[i].symbol, STB_GLOBAL, SHN_UNDEF),
                                      out->abi.absolute),
                         0};
    add_section(out, RELOCATIONS, ".rela.data.kiln",
                (Elf64_Shdr){.sh_type = SHT_RELA,
                             .sh_flags = SHF_INFO_LINK,
                             .sh_size = count * sizeof *relocations,
                             .sh_link = SYMBOLS,
                             .sh_info = DATA,
                             .sh_entsize = sizeof *relocations},
                relocations);
    add_section(out, SYMBOLS, ".symtab",
                (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                             .sh_size = out->symbols.size,
                             .sh_link = NAMES,
                             .sh_info = locals,
                             .sh_entsize = sizeof(Elf64_Sym)},
                out->symbols.data);
}

static void add_notes(object *out) {
    struct {
        Elf64_Nhdr header;
        char owner[4];
        uint32_t property[4];
    } note = {{4, 16, NT_GNU_PROPERTY_TYPE_0}, "GNU", {out->abi.property, 4, out->abi.features, 0}};
    add_section(out, STACK_NOTE, ".note.GNU-stack", (Elf64_Shdr){.sh_type = SHT_PROGBITS}, "");
    add_section(out, PROPERTY_NOTE, ".note.gnu.property",
                (Elf64_Shdr){.sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_size = sizeof note},
                &note);
}

pieces object_write_elf(const object_plan *plan) {
    uint64_t size = pieces_size(plan->pack);
    bool large = size >= LARGE_PACK;
    object out = {.abi = plan->platform->aarch64 ? aarch64 : x86_64,
                  .tail_offset = sizeof(Elf64_Ehdr) + size};
    add_name(&out, "");
    out.sections[PACK] =
        (Elf64_Shdr){.sh_name = add_name(&out, large  ? KILN_LARGE_SECTION KILN_SECTION
                                               : size ? KILN_SECTION
                                                      : ".rodata"),
                     .sh_type = SHT_PROGBITS,
                     .sh_flags = SHF_ALLOC | (large ? out.abi.large : 0),
                     .sh_offset = sizeof(Elf64_Ehdr),
                     .sh_size = size,
                     .sh_addralign = KILN_PACK_ALIGN};
    add_library(&out, plan);
    add_notes(&out);
    uint32_t own_name = add_name(&out, ".strtab");
    add_section(&out, NAMES, NULL,
                (Elf64_Shdr){.sh_name = own_name, .sh_type = SHT_STRTAB, .sh_size = out.names.size},
                out.names.data);
    buf_align(&out.tail, 8);

    Elf64_Ehdr *header = NEW(Elf64_Ehdr);
    *header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = out.abi.machine,
        .e_version = EV_CURRENT,
        .e_shoff = out.tail_offset + out.tail.size,
        .e_ehsize = sizeof *header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = NAMES};
    buf_add(&out.tail, out.sections, sizeof out.sections);
    return object_join((span){(const char *)header, sizeof *header}, plan, buf_span(&out.tail));
}
