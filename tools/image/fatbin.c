#include "fatbin.h"

static bool damaged(void) {
    return FAIL("its fatbin is truncated or damaged; fetch or build it again");
}

bool fatbin_starts(span bytes) {
    return span_starts(bytes, FATBIN_MAGIC);
}

static expand_codec codec_of(const fatbin_entry *entry) {
    if (entry->flags & FATBIN_ZSTD)
        return EXPAND_ZSTD;
    if (entry->flags & FATBIN_LZ4)
        return EXPAND_LZ4;
    return entry->flags & FATBIN_ZLIB ? EXPAND_ZLIB : EXPAND_NONE;
}

static const char *describe_foreign(const fatbin_entry *entry) {
    if (entry->kind == FATBIN_LTO_IR)
        return "LTO IR, which only nvlink and nvJitLink read";
    if (entry->kind != FATBIN_PTX && entry->kind != FATBIN_CUBIN)
        return str_format("of kind %u, neither a cubin nor PTX", entry->kind);
    if (entry->key || (entry->compressed_size && codec_of(entry) == EXPAND_NONE))
        return "obfuscated, or compressed in a way that kiln does not know";
    return NULL;
}

static const char *target_of(const fatbin_entry *entry) {
    const char *suffix = "";
    if (entry->flags & FATBIN_ARCH_SPECIFIC)
        suffix = "a";
    else if (entry->flags & FATBIN_FAMILY_SPECIFIC)
        suffix = "f";
    return str_format("%s_%u%s", entry->kind == FATBIN_PTX ? "compute" : "sm", entry->architecture,
                      suffix);
}

static span options_of(const fatbin_entry *entry, span header) {
    cursor place = cursor_at(header, entry->options);
    cursor text = cursor_at(header, cursor_little(&place, 4));
    return cursor_bytes(&text, entry->options ? cursor_little(&place, 4) : 0);
}

static bool read_entry(cursor *in, offload_container *out) {
    fatbin_entry entry;
    cursor start = *in;
    cursor_copy(&start, &entry, sizeof entry);
    offload_entry next = {.label = str_format("entry %zu", out->entries.count + 1),
                          .target = "",
                          .foreign = describe_foreign(&entry),
                          .codec = EXPAND_NONE};
    next.header = cursor_bytes(in, entry.header_size);
    next.stored = cursor_bytes(in, entry.padded_size);
    if (in->overrun || entry.header_size < sizeof entry)
        return damaged();
    next.size = next.stored.size;
    next.stored_share = next.header.size + next.stored.size;
    if (!next.foreign) {
        next.target = target_of(&entry);
        next.codec = codec_of(&entry);
    }
    if (!next.foreign && entry.kind == FATBIN_PTX) {
        next.ptx_isa = entry.major ? 10U * entry.major + entry.minor : FATBIN_FIRST_PTX_ISA;
        next.jit_options = options_of(&entry, next.header);
    }
    if (next.codec != EXPAND_NONE) {
        if (entry.compressed_size > next.stored.size)
            return damaged();
        next.stored.size = entry.compressed_size;
        next.size = entry.size;
    }
    PUSH(out->entries, next);
    return true;
}

bool fatbin_read(span bytes, offload_container *out) {
    fatbin_header header;
    cursor in = cursor_at(bytes, 0);
    cursor_copy(&in, &header, sizeof header);
    if (header.header_size < sizeof header)
        return damaged();
    if (header.version != FATBIN_VERSION)
        return FAIL("its fatbin has version %u, and kiln reads 1; take the images out with "
                    "`cuobjdump -xelf all`",
                    header.version);
    in = cursor_at(bytes, 0);
    out->header = cursor_bytes(&in, header.header_size);
    cursor entries = cursor_at(cursor_bytes(&in, header.size), 0);
    if (in.overrun)
        return damaged();
    out->bytes = (span){bytes.data, in.at};
    while (cursor_more(&entries))
        TRY(read_entry(&entries, out));
    return true;
}
