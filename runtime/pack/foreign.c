#include "foreign.h"

#define UNIVERSAL_MAGIC 0xbebafecaU /* as it reads on a little-endian machine */
enum { PE_HEADER_POINTER = 0x3c };

typedef struct {
    const char *bytes;
    uint64_t size;
    kiln_pack_visitor visit;
    void *context;
} walk;

static bool take(const walk *in, uint64_t offset, void *out, size_t size) {
    if (!kiln_container_fits(offset, size, in->size))
        return false;
    memcpy(out, in->bytes + offset, size);
    return true;
}

static kiln_status malformed(const char *format) {
    return KILN_FAIL(KILN_ERROR_DAMAGED, "not a whole 64-bit %s file", format);
}

static kiln_status visit_section(const walk *in, uint64_t offset, uint64_t size,
                                 const char *format) {
    if (offset % 8 || !kiln_container_fits(offset, size, in->size))
        return malformed(format);
    return kiln_container_walk_run(in->bytes + offset, size, false, in->visit, in->context);
}

static kiln_status walk_coff(const walk *in, uint64_t at) {
    static const char name[8] = KILN_SECTION, format[] = "PE or COFF";
    kiln_coff_header header;
    kiln_coff_section section;
    if (!take(in, at, &header, sizeof header))
        return malformed(format);
    at += sizeof header + header.optional_size;
    for (unsigned i = 0; i < header.section_count; i++, at += sizeof section) {
        if (!take(in, at, &section, sizeof section))
            return malformed(format);
        /* In a program, the size in the file is padded and the size in memory is exact. */
        if (memcmp(section.name, name, sizeof name) == 0)
            KILN_TRY(visit_section(in, section.offset,
                                   header.optional_size ? section.virtual_size : section.size,
                                   format));
    }
    return KILN_OK;
}

static kiln_status walk_pe(const walk *in) {
    uint32_t at;
    char signature[4];
    if (!take(in, PE_HEADER_POINTER, &at, sizeof at) ||
        !take(in, at, signature, sizeof signature) ||
        memcmp(signature, "PE\0", sizeof signature) != 0)
        return malformed("PE or COFF");
    return walk_coff(in, (uint64_t)at + sizeof signature);
}

static kiln_status walk_segment(const walk *in, uint64_t at, uint32_t size) {
    static const char name[16] = KILN_MACHO_SECTION;
    kiln_macho_segment segment;
    kiln_macho_section section;
    if (!take(in, at, &segment, sizeof segment) ||
        size < sizeof segment + (uint64_t)segment.section_count * sizeof section)
        return malformed("Mach-O");
    for (uint32_t i = 0; i < segment.section_count; i++) {
        if (!take(in, at + sizeof segment + i * sizeof section, &section, sizeof section))
            return malformed("Mach-O");
        if (memcmp(section.name, name, sizeof name) == 0)
            KILN_TRY(visit_section(in, section.offset, section.size, "Mach-O"));
    }
    return KILN_OK;
}

static kiln_status walk_macho(const walk *in) {
    kiln_macho_header header;
    if (!take(in, 0, &header, sizeof header) || header.magic != KILN_MACHO_MAGIC)
        return malformed("Mach-O");
    uint64_t at = sizeof header;
    for (uint32_t i = 0; i < header.command_count; i++) {
        struct {
            uint32_t kind, size;
        } command;
        if (!take(in, at, &command, sizeof command) || command.size < sizeof command)
            return malformed("Mach-O");
        if (command.kind == KILN_MACHO_SEGMENT_COMMAND)
            KILN_TRY(walk_segment(in, at, command.size));
        at += command.size;
    }
    return KILN_OK;
}

/* Each architecture of a universal file repeats the packs, so the first stands for all. */
static kiln_status walk_universal(const walk *in) {
    struct {
        uint32_t magic, count, cpu, subtype, offset, size;
    } first;
    if (!take(in, 0, &first, sizeof first))
        return malformed("Mach-O");
    uint32_t offset = __builtin_bswap32(first.offset), size = __builtin_bswap32(first.size);
    if (offset % 8 || !kiln_container_fits(offset, size, in->size))
        return malformed("Mach-O");
    return walk_macho(&(walk){in->bytes + offset, size, in->visit, in->context});
}

static kiln_status walk_object(const walk *in) {
    return walk_coff(in, 0);
}

typedef kiln_status (*walker)(const walk *);

static walker walker_for(const walk *in) {
    uint32_t magic = 0;
    take(in, 0, &magic, sizeof magic);
    uint16_t start = (uint16_t)magic;
    return magic == KILN_MACHO_MAGIC                                 ? walk_macho
           : magic == UNIVERSAL_MAGIC                                ? walk_universal
           : start == ('M' | 'Z' << 8)                               ? walk_pe
           : start == KILN_COFF_X86_64 || start == KILN_COFF_AARCH64 ? walk_object
                                                                     : NULL;
}

bool kiln_foreign_is(const void *bytes, size_t size) {
    return walker_for(&(walk){bytes, size, NULL, NULL}) != NULL;
}

kiln_status kiln_foreign_walk(const void *bytes, size_t size, kiln_pack_visitor visit,
                              void *context) {
    walk in = {bytes, size, visit, context};
    return walker_for(&in)(&in);
}
