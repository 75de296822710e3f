/* Gets DWARF's sections out of PTX, where they are text, and out of a relocatable object. */
#include "dwarf.h"

#include "map.h"

#include <stdlib.h>

enum { MOST_FILES = 1 << 20 };

static void set_file(dwarf *out, uint64_t number, const char *path) {
    while (number < MOST_FILES && out->files.count <= number)
        PUSH(out->files, "");
    if (number < MOST_FILES)
        out->files.at[number] = path;
}

/* A sum of numbers and labels. Code addresses and section names count as 0. */
static uint64_t evaluate(lexer *in, const map *labels) {
    uint64_t total = 0;
    bool negative = lex_accept(in, "-");
    do {
        span word = lex_take(in).text;
        const uint64_t *label = is_digit(*word.data) ? NULL : map_get(labels, span_str(word));
        uint64_t term = label ? *label : strtoull(word.data, NULL, 0);
        total += negative ? 0 - term : term;
        negative = lex_is(in, "-");
    } while (lex_accept(in, "+") || lex_accept(in, "-"));
    return total;
}

static span assemble_section(const ir_module *ptx, const char *name, map *labels) {
    buffer bytes = {0};
    EACH(i, ptx->sections) {
        if (!str_equal(ptx->sections.at[i].name, name))
            continue;
        lexer in = lex_open(LANGUAGE_PTX, ptx->path, ptx->sections.at[i].contents);
        while (lex_more(&in)) {
            span word = lex_take(&in).text;
            if (span_in(word, " .b8 .b16 .b32 .b64 ")) {
                size_t width = strtoul(word.data + 2, NULL, 10) / 8;
                do {
                    uint64_t value = evaluate(&in, labels);
                    buf_add(&bytes, &value, width);
                } while (lex_accept(&in, ","));
            } else if (lex_accept(&in, ":")) {
                uint64_t *offset = NEW(uint64_t);
                *offset = bytes.size;
                map_put(labels, span_str(word), offset);
            }
        }
    }
    return buf_span(&bytes);
}

/* nvcc escapes quotes, backslashes and bytes outside ASCII as C does. */
static const char *unquote(span quoted) {
    buffer out = {0};
    for (const char *at = quoted.data + 1; at < quoted.data + quoted.size - 1; at++) {
        bool octal = at[0] == '\\' && strspn(at + 1, "01234567") >= 3;
        at += *at == '\\';
        buf_char(&out, (char)(octal ? (at[0] - '0') * 64 + (at[1] - '0') * 8 + at[2] - '0' : *at));
        at += octal ? 2 : 0;
    }
    return buf_str(&out);
}

bool dwarf_from_ptx(const ir_module *ptx, dwarf *out) {
    map labels = {0};
    *out = (dwarf){.text = assemble_section(ptx, ".debug_str", &labels)};
    out->abbreviations = assemble_section(ptx, ".debug_abbrev", &labels);
    out->info = assemble_section(ptx, ".debug_info", &labels);
    EACH(i, ptx->files)
        set_file(out, ptx->files.at[i].number, unquote(ptx->files.at[i].quoted));
    return dwarf_parse(out);
}

uint64_t dwarf_address(const elf_file *file, const elf_symbol *symbol) {
    uint64_t section = symbol->section ? (uint64_t)(symbol->section - file->sections.at) : 0;
    return section << 32 | symbol->entry.st_value;
}

static size_t relocation_width(const elf_file *file, uint64_t type) {
    enum { AMDGPU_ABS64 = 3, AMDGPU_ABS32 = 6 };
    if (file->header.e_machine == EM_X86_64)
        return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
    if (file->header.e_machine == EM_AARCH64)
        return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
    return type == AMDGPU_ABS64 ? 8 : type == AMDGPU_ABS32 ? 4 : 0;
}

static span relocated_info(const elf_file *file) {
    span original = elf_section_bytes(file, ".debug_info");
    char *info = span_str(original);
    for (cursor in = cursor_at(elf_section_bytes(file, ".rela.debug_info"), 0); cursor_more(&in);) {
        Elf64_Rela entry;
        cursor_copy(&in, &entry, sizeof entry);
        size_t width = relocation_width(file, ELF64_R_TYPE(entry.r_info));
        if (ELF64_R_SYM(entry.r_info) >= file->symbols.count || entry.r_offset > original.size ||
            width > original.size - entry.r_offset)
            continue;
        uint64_t value = dwarf_address(file, &file->symbols.at[ELF64_R_SYM(entry.r_info)]) +
                         (uint64_t)entry.r_addend;
        memcpy(info + entry.r_offset, &value, width);
    }
    return (span){info, original.size};
}

static void read_file_names(span line_table, dwarf *out) {
    cursor in = cursor_at(line_table, 4);
    uint64_t version = cursor_little(&in, 2);
    if (version > 4)
        return;
    cursor_bytes(&in,
                 version == 4 ? 9 : 8); /* the header's length, and the line program's constants */
    cursor_bytes(&in, cursor_little(&in, 1) - 1);
    strings folders = {0};
    for (const char *folder; *(folder = cursor_string(&in));)
        PUSH(folders, folder);
    uint64_t number = 1;
    for (const char *name; *(name = cursor_string(&in)); number++) {
        uint64_t folder = cursor_leb128(&in, false);
        set_file(out, number,
                 *name != '/' && folder && folder <= folders.count
                     ? str_format("%s/%s", folders.at[folder - 1], name)
                     : name);
        cursor_leb128(&in, false);
        cursor_leb128(&in, false);
    }
}

bool dwarf_from_elf(const elf_file *file, dwarf *out) {
    *out = (dwarf){.info = relocated_info(file),
                   .abbreviations = elf_section_bytes(file, ".debug_abbrev"),
                   .text = elf_section_bytes(file, ".debug_str")};
    read_file_names(elf_section_bytes(file, ".debug_line"), out);
    return dwarf_parse(out);
}
