/* lib<name>.a, and the link-time check. The header needs <name>_header_expects_interface_<its hash>
 * from the archive, and the archive needs <name>_archive_has_interface_<its hash> from the header.
 * When the hashes differ the linker misses both, and so prints what was expected and what was
 * found.
 *
 * --whole-archive must work with no header at all, so a second member also defines the header's
 * symbol. It is left out of the index, where a linker that is searching would find it. */
#include "library.h"
#include "object.h"

#include <ar.h>
#include <inttypes.h>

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

pieces library_write_archive(const library *lib, pieces pack) {
    const char *prefix = library_prefix(lib);
    kiln_hex interface = kiln_hash_hex(lib->interface);
    const char *found = str_format("%s_archive_has_interface_%s", prefix, interface.text);
    object_plan plan = {
        pack,
        STRINGS(str_format("%s_kiln_archive", prefix),
                str_format("%s_header_expects_interface_%s", prefix, interface.text)),
        {0},
        found,
        NULL};
    uint32_t flags = ((kiln_view *)pack.at[0].data)->flags;
    if (flags & KILN_PACK_HAS_LZMA)
        plan.needs = "kiln_enable_smallest";
    if (flags & KILN_PACK_HAS_BESIDE)
        plan.needs = plan.needs ? "kiln_enable_beside_smallest" : "kiln_enable_beside";
    if (flags & KILN_PACK_HAS_HOST)
        PUSH(plan.weak, "kiln_host_images_linked");
    span index = symbol_index(plan.strong);
    pieces out = {0};
    PUSH(out, str_span(ARMAG));
    add_member(&out, "/", (pieces){&index, 1});
    add_member(&out, "pack.o/", object_write(&plan));
    add_member(&out, "no-header.o/", object_write(&(object_plan){.weak = STRINGS(found)}));
    return out;
}
