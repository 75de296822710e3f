#include "binary.h"

#include <stdlib.h>

/* More than any processor maps, and little enough that sums of addresses cannot wrap. */
#define MOST_ADDRESS (UINT64_C(1) << 56)

static bool damaged(const char *what) {
    return FAIL("its ELF %s is truncated or damaged; fetch or build it again", what);
}

static bool is_power_of_two(uint64_t number) {
    return (number & (number - 1)) == 0;
}

static bool check_load(const binary *file, const Elf64_Phdr *load, uint64_t previous_end) {
    cursor in = cursor_at(file->bytes, load->p_filesz ? load->p_offset : 0);
    cursor_bytes(&in, load->p_filesz);
    if (in.overrun || load->p_filesz > load->p_memsz || load->p_memsz > MOST_ADDRESS ||
        load->p_vaddr > MOST_ADDRESS || load->p_vaddr < previous_end ||
        load->p_align > MOST_ADDRESS || !is_power_of_two(load->p_align))
        return damaged("segment table");
    return true;
}

static bool read_segments(binary *file) {
    const Elf64_Ehdr *header = &file->elf.header;
    if (header->e_phentsize != sizeof(Elf64_Phdr))
        return damaged("segment table");
    cursor in = cursor_at(file->bytes, header->e_phoff);
    uint64_t end = 0;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        cursor_copy(&in, &segment, sizeof segment);
        if (segment.p_type == PT_LOAD) {
            TRY(check_load(file, &segment, end));
            end = segment.p_vaddr + segment.p_memsz;
        }
        PUSH(file->segments, segment);
    }
    return true;
}

static bool lies_in(const Elf64_Shdr *section, const Elf64_Phdr *load) {
    uint64_t start = section->sh_addr - load->p_vaddr;
    if (section->sh_type == SHT_NOBITS)
        return start <= load->p_memsz && section->sh_size <= load->p_memsz - start;
    return start <= load->p_filesz && section->sh_size <= load->p_filesz - start &&
           section->sh_offset == load->p_offset + start;
}

static bool check_section(const binary *file, const elf_section *section) {
    const Elf64_Shdr *header = &section->header;
    if (header->sh_type != SHT_NOBITS && section->bytes.size != header->sh_size)
        return damaged("section table");
    if (!section_is_loaded(header) || !header->sh_size)
        return true;
    if (!is_power_of_two(header->sh_addralign) || header->sh_addralign > MOST_ADDRESS)
        return damaged("section table");
    if (header->sh_type == SHT_NOBITS && (header->sh_flags & SHF_TLS))
        return true; /* its addresses are each thread's own */
    EACH(i, file->segments)
        if (file->segments.at[i].p_type == PT_LOAD && lies_in(header, &file->segments.at[i]))
            return true;
    return FAIL("its section %s is in none of its ELF segments; shrink the file as the linker "
                "wrote it",
                section->name);
}

static const elf_section *loaded_section_of_type(const binary *file, uint32_t type) {
    EACH(i, file->elf.sections) {
        const Elf64_Shdr *header = &file->elf.sections.at[i].header;
        if (i && header->sh_type == type && section_is_loaded(header) && header->sh_size)
            return &file->elf.sections.at[i];
    }
    return NULL;
}

static bool tag_names(const binary *file, int64_t tag, const elf_section *section) {
    const Elf64_Dyn *entry = binary_dynamic(file, tag);
    return entry && entry->d_un.d_ptr == section->header.sh_addr;
}

static bool read_dynamic(binary *file) {
    file->dynamic_section = loaded_section_of_type(file, SHT_DYNAMIC);
    file->symbol_section = loaded_section_of_type(file, SHT_DYNSYM);
    file->string_section = loaded_section_of_type(file, SHT_STRTAB);
    file->version_section = loaded_section_of_type(file, SHT_GNU_versym);
    if (!file->dynamic_section || !file->symbol_section || !file->string_section)
        return FAIL("it is linked with -static, so it cannot load a GPU driver; link it without");
    cursor in = cursor_at(file->dynamic_section->bytes, 0);
    for (;;) {
        Elf64_Dyn entry;
        cursor_copy(&in, &entry, sizeof entry);
        if (in.overrun)
            return damaged("dynamic section");
        if (entry.d_tag == DT_NULL)
            break;
        PUSH(file->dynamic, entry);
    }
    if (!tag_names(file, DT_SYMTAB, file->symbol_section) ||
        !tag_names(file, DT_STRTAB, file->string_section))
        return damaged("dynamic section");
    return true;
}

static bool read_symbols(binary *file) {
    for (cursor in = cursor_at(file->symbol_section->bytes, 0); cursor_more(&in);) {
        elf_symbol symbol = {0};
        cursor_copy(&in, &symbol.entry, sizeof symbol.entry);
        if (in.overrun)
            return damaged("symbol table");
        symbol.name = binary_string(file, symbol.entry.st_name);
        if (symbol.entry.st_shndx && symbol.entry.st_shndx < file->elf.sections.count)
            symbol.section = &file->elf.sections.at[symbol.entry.st_shndx];
        PUSH(file->symbols, symbol);
    }
    if (file->version_section &&
        file->version_section->bytes.size / sizeof(Elf64_Versym) < file->symbols.count)
        return damaged("symbol version table");
    return true;
}

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const Elf64_Rela *)left)->r_offset;
    uint64_t b = ((const Elf64_Rela *)right)->r_offset;
    return (a > b) - (a < b);
}

static bool read_relocations(binary *file) {
    EACH(i, file->elf.sections) {
        const elf_section *section = &file->elf.sections.at[i];
        if (!section_is_loaded(&section->header))
            continue;
        if (section->header.sh_type == SECTION_PACKED_RELOCATIONS)
            file->has_packed_relocations = true;
        if (section->header.sh_type == SHT_REL ||
            (str_starts(section->name, ".rel") && section->header.sh_type >= SHT_LOOS))
            return FAIL("its relocations in %s have a form that kiln does not edit; link it "
                        "without -z rel and --pack-dyn-relocs=android",
                        section->name);
        cursor in = cursor_at(section->bytes, 0);
        while (section->header.sh_type == SHT_RELA && cursor_more(&in)) {
            Elf64_Rela next;
            cursor_copy(&in, &next, sizeof next);
            if (in.overrun || ELF64_R_SYM(next.r_info) >= file->symbols.count)
                return damaged("relocation table");
            PUSH(file->relocations, next);
        }
    }
    SORT(file->relocations, by_address);
    return true;
}

/* Everything that walks the sections may then take time in proportion to the file. */
static bool check_sections(const binary *file) {
    uint64_t total = 0;
    if (!file->elf.header.e_shnum || file->elf.header.e_shstrndx >= file->elf.sections.count)
        return FAIL("it has more than 65,279 ELF sections; link it without --unique");
    for (size_t i = 1; i < file->elf.sections.count; i++) {
        TRY(check_section(file, &file->elf.sections.at[i]));
        total += file->elf.sections.at[i].bytes.size;
    }
    if (total > file->bytes.size)
        return damaged("section table");
    return true;
}

bool binary_parse(span bytes, binary *out) {
    *out = (binary){.bytes = bytes};
    TRY(elf_parse(bytes, &out->elf));
    const Elf64_Ehdr *header = &out->elf.header;
    if (header->e_type != ET_DYN && header->e_type != ET_EXEC)
        return FAIL("it is not linked yet; shrink the shared library or program that it goes into");
    out->machine = host_machine_of(header->e_machine);
    if (!out->machine)
        return FAIL("it is for ELF machine %u, and kiln shrinks files for x86-64 and AArch64",
                    header->e_machine);
    TRY(read_segments(out));
    TRY(check_sections(out));
    TRY(read_dynamic(out));
    TRY(read_symbols(out));
    return read_relocations(out);
}

const elf_section *binary_section(const binary *file, const char *name) {
    EACH(i, file->elf.sections)
        if (str_equal(file->elf.sections.at[i].name, name))
            return &file->elf.sections.at[i];
    return NULL;
}

const Elf64_Dyn *binary_dynamic(const binary *file, int64_t tag) {
    EACH(i, file->dynamic)
        if (file->dynamic.at[i].d_tag == tag)
            return &file->dynamic.at[i];
    return NULL;
}

const char *binary_string(const binary *file, uint64_t offset) {
    span table = file->string_section->bytes;
    if (offset >= table.size || table.data[table.size - 1] != 0)
        return "";
    return table.data + offset;
}

span binary_bytes_at(const binary *file, uint64_t address) {
    EACH(i, file->segments) {
        const Elf64_Phdr *load = &file->segments.at[i];
        uint64_t start = address - load->p_vaddr;
        if (load->p_type == PT_LOAD && start < load->p_filesz)
            return (span){file->bytes.data + load->p_offset + start, load->p_filesz - start};
    }
    return (span){"", 0};
}

uint64_t binary_relocation_target(const binary *file, const Elf64_Rela *relocation) {
    if (ELF64_R_TYPE(relocation->r_info) == file->machine->relative_relocation)
        return (uint64_t)relocation->r_addend;
    const elf_symbol *symbol = &file->symbols.at[ELF64_R_SYM(relocation->r_info)];
    if (!symbol->section || ELF64_ST_TYPE(symbol->entry.st_info) == STT_TLS)
        return 0;
    return symbol->entry.st_value + (uint64_t)relocation->r_addend;
}

uint64_t binary_pointer(const binary *file, uint64_t address) {
    const Elf64_Rela key = {.r_offset = address}, *relocation = NULL;
    if (file->relocations.count)
        relocation =
            bsearch(&key, file->relocations.at, file->relocations.count, sizeof key, by_address);
    if (relocation)
        return binary_relocation_target(file, relocation);
    cursor in = cursor_at(binary_bytes_at(file, address), 0);
    return cursor_little(&in, sizeof(uint64_t));
}

void binary_patch(binary *file, const char *place, const void *data, size_t size) {
    memcpy((char *)file->bytes.data + (place - file->bytes.data), data, size);
}
