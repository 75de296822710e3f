#include "bundle.h"

static bool damaged(void) {
    return FAIL("its offload bundle is truncated or damaged; fetch or build it again");
}

bool bundle_starts(span bytes) {
    return span_starts(bytes, BUNDLE_MAGIC) || span_starts(bytes, BUNDLE_COMPRESSED_MAGIC);
}

static const char *label_of(span id) {
    char *label = span_str(id);
    for (char *c = label; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return label;
}

/* An ID is a kind, a triple and a target: "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". */
static offload_entry describe(span id, span contents) {
    offload_entry entry = {.label = label_of(id),
                           .header = id,
                           .codec = EXPAND_NONE,
                           .stored = contents,
                           .size = contents.size,
                           .stored_share = contents.size};
    const char *processor = strstr(entry.label, "-gfx");
    entry.target = processor ? processor + 1 : "";
    entry.placeholder = !contents.size || str_starts(entry.label, "host-");
    if (strstr(entry.label, "spirv"))
        entry.foreign = "SPIR-V, which only a compiler at run time can use";
    return entry;
}

/* A bundle does not record its size: it ends where its last entry does. */
static bool read_plain(span bytes, offload_container *out) {
    cursor table = cursor_at(bytes, strlen(BUNDLE_MAGIC));
    uint64_t end = 0, total = 0;
    for (uint64_t count = cursor_little(&table, 8); count; count--) {
        cursor place = cursor_at(bytes, cursor_little(&table, 8));
        span contents = cursor_bytes(&place, cursor_little(&table, 8));
        span id = cursor_bytes(&table, cursor_little(&table, 8));
        total += contents.size;
        /* Entries that overlap could make a small file into any amount of work. */
        if (table.overrun || place.overrun || total > bytes.size)
            return damaged();
        end = place.at > end ? place.at : end;
        PUSH(out->entries, describe(id, contents));
    }
    if (table.overrun || !span_starts(bytes, BUNDLE_MAGIC))
        return damaged();
    out->bytes = (span){bytes.data, table.at > end ? table.at : end};
    return true;
}

/* Version 1 does not record its size either: it ends where its compressed stream does. */
static bool read_compressed(span bytes, offload_container *out) {
    cursor in = cursor_at(bytes, strlen(BUNDLE_COMPRESSED_MAGIC));
    unsigned version = (unsigned)cursor_little(&in, 2), method = (unsigned)cursor_little(&in, 2);
    if (!in.overrun && (version < 1 || version > 3 || method > BUNDLE_ZSTD))
        return FAIL("its compressed bundle has version %u and method %u, and kiln reads versions 1 "
                    "to 3 with zlib or zstd; build it with --no-offload-compress",
                    version, method);
    size_t width = version == 3 ? 8 : 4;
    uint64_t total = version == 1 ? bytes.size : cursor_little(&in, width);
    uint64_t size = cursor_little(&in, width);
    cursor_bytes(&in, 8); /* the start of an MD5 sum */
    if (in.overrun || total < in.at || total > bytes.size)
        return damaged();
    in.bytes.size = total;
    span plain;
    TRY(expand(method == BUNDLE_ZSTD ? EXPAND_ZSTD : EXPAND_ZLIB, &in, size, &plain));
    TRY(read_plain(plain, out));
    out->bytes = (span){bytes.data, version == 1 ? in.at : total};
    double ratio = (double)out->bytes.size / (double)plain.size;
    EACH(i, out->entries)
        out->entries.at[i].stored_share = (uint64_t)((double)out->entries.at[i].size * ratio);
    return true;
}

bool bundle_read(span bytes, offload_container *out) {
    if (span_starts(bytes, BUNDLE_COMPRESSED_MAGIC))
        return read_compressed(bytes, out);
    return read_plain(bytes, out);
}
