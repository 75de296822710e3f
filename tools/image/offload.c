#include "offload.h"

#include "bundle.h"
#include "fatbin.h"

bool offload_starts(span bytes) {
    return fatbin_starts(bytes) || bundle_starts(bytes);
}

/* The linker puts each object's container after the last one's, with zeros to align it. */
bool offload_read_row(span bytes, offload_containers *out) {
    for (size_t at = 0; at < bytes.size;) {
        span rest = {bytes.data + at, bytes.size - at};
        if (!*rest.data) {
            at++;
            continue;
        }
        if (!offload_starts(rest))
            return FAIL("byte %zu of its device code starts neither a fatbin nor an offload "
                        "bundle; fetch or build it again",
                        at);
        offload_container next = {0};
        TRY(fatbin_starts(rest) ? fatbin_read(rest, &next) : bundle_read(rest, &next));
        PUSH(*out, next);
        at += next.bytes.size;
    }
    return true;
}

bool offload_is_section(const elf_section *section) {
    return str_equal(section->name, ".nv_fatbin") || str_equal(section->name, ".hip_fatbin");
}

bool offload_expand(const offload_entry *entry, span *out) {
    cursor in = cursor_at(entry->stored, 0);
    if (!expand(entry->codec, &in, entry->size, out))
        return FAIL_IN(entry->label);
    while (entry->ptx_isa && out->size && !out->data[out->size - 1])
        out->size--; /* the NUL and the padding are the container's */
    return true;
}
