#include "elf_file.h"

static bool damaged(const char *what) {
    return FAIL("its ELF %s is truncated or damaged; fetch or build it again", what);
}

/* Names may share their bytes, but not so often that a small file stands for any amount of work. */
enum { NAME_BYTES_PER_FILE_BYTE = 16 };

static const char *string_at(elf_file *file, uint64_t table, uint64_t offset) {
    if (table >= file->sections.count)
        return NULL;
    cursor in = cursor_at(file->sections.at[table].bytes, offset);
    const char *text = cursor_string(&in);
    if (in.overrun || in.at - offset > file->name_budget)
        return NULL;
    file->name_budget -= in.at - offset;
    return text;
}

static bool read_sections(span bytes, elf_file *out) {
    cursor in = cursor_at(bytes, out->header.e_shoff);
    uint64_t count = out->header.e_shnum ? out->header.e_shnum : 1, names = out->header.e_shstrndx;
    for (uint64_t i = 0; i < count; i++) {
        elf_section section = {0};
        cursor_copy(&in, &section.header, sizeof section.header);
        if (in.overrun)
            return damaged("section table");
        if (i == 0) { /* holds the numbers that are too big for the file header */
            count = out->header.e_shnum ? count : section.header.sh_size;
            names = names == SHN_XINDEX ? section.header.sh_link : names;
        }
        cursor contents = cursor_at(bytes, section.header.sh_offset);
        section.bytes = cursor_bytes(
            &contents, i && section.header.sh_type != SHT_NOBITS ? section.header.sh_size : 0);
        /* NVIDIA has section types of its own that take no room, as NOBITS does. */
        if (contents.overrun && section.header.sh_type < SHT_LOPROC)
            return damaged("section data");
        PUSH(out->sections, section);
    }
    EACH(i, out->sections) {
        out->sections.at[i].name = string_at(out, names, out->sections.at[i].header.sh_name);
        if (!out->sections.at[i].name)
            return damaged("section name table");
    }
    return true;
}

static const elf_section *section_of_type(const elf_file *file, uint32_t kind) {
    EACH(i, file->sections)
        if (file->sections.at[i].header.sh_type == kind)
            return &file->sections.at[i];
    return NULL;
}

static bool read_symbols(elf_file *out) {
    const elf_section *table = section_of_type(out, SHT_SYMTAB);
    const elf_section *extended = section_of_type(out, SHT_SYMTAB_SHNDX);
    table = table ? table : section_of_type(out, SHT_DYNSYM);
    cursor in = cursor_at(table ? table->bytes : (span){0}, 0);
    cursor big_indexes = cursor_at(extended ? extended->bytes : (span){0}, 0);
    while (table && cursor_more(&in)) {
        elf_symbol symbol = {0};
        cursor_copy(&in, &symbol.entry, sizeof symbol.entry);
        uint64_t big = cursor_little(&big_indexes, 4), small = symbol.entry.st_shndx;
        uint64_t index = small == SHN_XINDEX ? big : small < SHN_LORESERVE ? small : 0;
        symbol.name = string_at(out, table->header.sh_link, symbol.entry.st_name);
        if (in.overrun || !symbol.name || index >= out->sections.count)
            return damaged("symbol table");
        symbol.section = index ? &out->sections.at[index] : NULL;
        PUSH(out->symbols, symbol);
    }
    return true;
}

bool elf_parse(span bytes, elf_file *out) {
    *out = (elf_file){.name_budget = NAME_BYTES_PER_FILE_BYTE * (uint64_t)bytes.size};
    cursor in = cursor_at(bytes, 0);
    cursor_copy(&in, &out->header, sizeof out->header);
    if (in.overrun || !span_starts(bytes, ELFMAG))
        return damaged("header");
    if (out->header.e_ident[EI_CLASS] != ELFCLASS64 || out->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return FAIL("it is not a 64-bit little-endian ELF file; build it for a 64-bit target");
    in = cursor_at(bytes, out->header.e_phoff);
    cursor_bytes(&in, (uint64_t)out->header.e_phnum * out->header.e_phentsize);
    if (in.overrun)
        return damaged("program header table");
    TRY(read_sections(bytes, out));
    return read_symbols(out);
}

span elf_section_bytes(const elf_file *file, const char *name) {
    EACH(i, file->sections)
        if (str_equal(file->sections.at[i].name, name))
            return file->sections.at[i].bytes;
    return (span){"", 0};
}

span elf_symbol_bytes(const elf_file *file, const elf_symbol *symbol) {
    if (!symbol->section)
        return (span){"", 0};
    uint64_t base = file->header.e_type == ET_REL ? 0 : symbol->section->header.sh_addr;
    cursor in = cursor_at(symbol->section->bytes, symbol->entry.st_value - base);
    return cursor_bytes(&in, symbol->entry.st_size);
}

span elf_note(const elf_file *file, const char *owner, uint32_t kind) {
    EACH(i, file->sections) {
        cursor in = cursor_at(file->sections.at[i].bytes, 0);
        while (file->sections.at[i].header.sh_type == SHT_NOTE && cursor_more(&in)) {
            Elf64_Nhdr note;
            cursor_copy(&in, &note, sizeof note);
            span name = cursor_bytes(&in, round_up(note.n_namesz, 4));
            span contents = cursor_bytes(&in, note.n_descsz);
            if (note.n_type == kind && note.n_namesz == strlen(owner) + 1 &&
                span_starts(name, owner))
                return contents;
            cursor_bytes(&in, round_up(note.n_descsz, 4) - note.n_descsz);
        }
    }
    return (span){"", 0};
}
