/* lib<name>.a, and the link-time check. The header needs <name>_header_expects_interface_<its hash>
 * from the archive, and the archive needs <name>_archive_has_interface_<its hash> from the header.
 * When the hashes differ the linker misses both, and so prints what was expected and what was
 * found.
 *
 * --whole-archive must work with no header at all, so a second member also defines the header's
 * symbol. It is left out of the index, where a linker that is searching would find it. */
#include "archive.h"

#include "object.h"

#include <ar.h>
#include <inttypes.h>

enum { BSD_NAME_BYTES = 20 };
#define MOST_FOREIGN_BYTES (UINT64_C(1) << 31)

static span member_header(const char *name, uint64_t size) {
    return str_span(
        str_format("%-16s%-12d%-6d%-6d%-8d%-10" PRIu64 ARFMAG, name, 0, 0, 0, 644, size));
}

/* Every member's size is even, so none needs padding. */
static void add_member(pieces *out, const char *name, pieces contents) {
    PUSH(*out, member_header(name, pieces_size(contents)));
    EACH(i, contents)
        PUSH(*out, contents.at[i]);
}

static void add_big_endian(buffer *out, size_t value) {
    for (int shift = 24; shift >= 0; shift -= 8)
        buf_char(out, (char)(value >> shift));
}

/* An index in which every symbol leads to the member that follows it. */
static span symbol_index(strings symbols) {
    buffer index = {0}, names = {0};
    EACH(i, symbols)
        buf_add(&names, symbols.at[i], strlen(symbols.at[i]) + 1);
    buf_align(&names, 2);
    add_big_endian(&index, symbols.count);
    EACH(i, symbols)
        add_big_endian(&index,
                       SARMAG + sizeof(struct ar_hdr) + 4 * (symbols.count + 1) + names.size);
    buf_add(&index, names.data, names.size);
    return buf_span(&index);
}

/* Apple's linker wants members aligned to 8, which BSD's long names, being padded, give them. */
static void add_bsd_member(pieces *out, const char *name, pieces contents) {
    char *padded = mem_alloc(BSD_NAME_BYTES);
    memcpy(padded, name, strlen(name) + 1);
    pieces named = {0};
    PUSH(named, (span){padded, BSD_NAME_BYTES});
    EACH(i, contents)
        PUSH(named, contents.at[i]);
    add_member(out, str_format("#1/%d", BSD_NAME_BYTES), named);
}

static span bsd_symbol_index(strings symbols) {
    buffer index = {0}, names = {0};
    uint32_t *entries = mem_alloc(2 * symbols.count * sizeof *entries);
    uint32_t size = (uint32_t)(2 * symbols.count * sizeof *entries);
    EACH(i, symbols) {
        entries[2 * i] = (uint32_t)names.size;
        buf_format(&names, "_%s%c", symbols.at[i], 0);
    }
    buf_align(&names, 8);
    EACH(i, symbols)
        entries[2 * i + 1] = (uint32_t)(SARMAG + sizeof(struct ar_hdr) + BSD_NAME_BYTES +
                                        2 * sizeof size + size + names.size);
    buf_add(&index, &size, sizeof size);
    buf_add(&index, entries, size);
    buf_add(&index, &(uint32_t){(uint32_t)names.size}, sizeof size);
    buf_add(&index, names.data, names.size);
    return buf_span(&index);
}

bool library_check_archive(const library *lib, pieces pack) {
    const link_platform *linked = library_platform(lib);
    return linked->system == SYSTEM_LINUX || pieces_size(pack) < MOST_FOREIGN_BYTES ||
           FAIL("its pack has %" PRIu64 " bytes, and a program for %s holds less than 2 GiB; "
                "split the library, or compress it more",
                pieces_size(pack), linked->name);
}

/* The functions that link the decoders of the library's images, those in side files too. */
static strings list_enablers(const library *lib) {
    strings enablers = {0};
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            const char *enabler =
                kiln_codec_find(lib->modules.at[m]->images.at[i]->record.codec)->enabler;
            if (enabler && !strings_have(enablers, enabler))
                PUSH(enablers, enabler);
        }
    }
    return enablers;
}

pieces library_write_archive(const library *lib, pieces pack) {
    const char *prefix = library_prefix(lib);
    kiln_hex interface = kiln_hash_hex(lib->interface);
    const char *found = str_format("%s_archive_has_interface_%s", prefix, interface.text);
    uint32_t flags = ((const kiln_pack_header *)pack.at[0].data)->flags;
    object_plan plan = {
        .platform = library_platform(lib),
        .pack = pack,
        .strong = STRINGS(str_format("%s_kiln_archive", prefix),
                          str_format("%s_header_expects_interface_%s", prefix, interface.text)),
        .link_check = found,
        .opener = flags & KILN_PACK_HAS_BESIDE ? "kiln_enable_beside" : NULL,
        .decoders = list_enablers(lib)};
    if ((flags & KILN_PACK_HAS_HOST) && plan.platform->system == SYSTEM_LINUX)
        PUSH(plan.weak, "kiln_host_images_linked");
    bool bsd = plan.platform->system == SYSTEM_MACOS;
    void (*add)(pieces *, const char *, pieces) = bsd ? add_bsd_member : add_member;
    span index = bsd ? bsd_symbol_index(plan.strong) : symbol_index(plan.strong);
    pieces out = {0};
    PUSH(out, str_span(ARMAG));
    add(&out, bsd ? "__.SYMDEF" : "/", (pieces){&index, 1});
    add(&out, bsd ? "pack.o" : "pack.o/", object_write(&plan));
    add(&out, bsd ? "no-header.o" : "no-header.o/",
        object_write(&(object_plan){.platform = plan.platform, .weak = STRINGS(found)}));
    return out;
}
