#include "fatbin.h"

#include "expand.h"
#include "unwrap.h"

static bool damaged(void) {
    return FAIL("its fatbin is truncated or damaged; fetch or build it again");
}

bool fatbin_starts(span bytes) {
    return span_starts(bytes, FATBIN_MAGIC);
}

static bool read_payload(const fatbin_entry *entry, span stored, span *out) {
    *out = stored;
    if (entry->flags & (FATBIN_ZLIB | FATBIN_LZ4 | FATBIN_ZSTD)) {
        if (entry->compressed_size > stored.size)
            return damaged();
        cursor in = cursor_at((span){stored.data, entry->compressed_size}, 0);
        TRY(expand(entry->flags & FATBIN_ZSTD  ? EXPAND_ZSTD
                   : entry->flags & FATBIN_LZ4 ? EXPAND_LZ4
                                               : EXPAND_ZLIB,
                   &in, entry->size, out));
    }
    if (entry->kind == FATBIN_PTX) /* its NUL and the padding are the container's */
        out->size = strnlen(out->data, out->size);
    return true;
}

static bool read_entry(cursor *in, payloads *out) {
    fatbin_entry entry;
    cursor_copy(in, &entry, sizeof entry);
    if (entry.header_size < sizeof entry)
        return damaged();
    cursor_bytes(in, entry.header_size - sizeof entry);
    span stored = cursor_bytes(in, entry.padded_size);
    if (in->overrun)
        return damaged();
    payload next = {.label = str_format("entry %zu", out->count + 1)};
    if (entry.kind == FATBIN_LTO_IR)
        next.foreign = "LTO IR, which only nvlink and nvJitLink read";
    else if (entry.kind != FATBIN_PTX && entry.kind != FATBIN_CUBIN)
        next.foreign = str_format("of kind %u, neither a cubin nor PTX", entry.kind);
    else
        TRY(read_payload(&entry, stored, &next.bytes) || FAIL_IN(next.label));
    PUSH(*out, next);
    return true;
}

bool fatbin_read(cursor *in, payloads *out) {
    fatbin_header header;
    cursor_copy(in, &header, sizeof header);
    if (header.header_size < sizeof header)
        return damaged();
    if (header.version != FATBIN_VERSION)
        return FAIL("its fatbin has version %u, and kiln reads 1; take the images out with "
                    "`cuobjdump -xelf all`",
                    header.version);
    cursor_bytes(in, header.header_size - sizeof header);
    cursor entries = cursor_at(cursor_bytes(in, header.size), 0);
    if (in->overrun)
        return damaged();
    while (cursor_more(&entries))
        TRY(read_entry(&entries, out));
    return true;
}
