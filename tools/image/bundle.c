#include "bundle.h"

#include "expand.h"
#include "unwrap.h"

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

/* A bundle does not record its size: it ends where its last entry does. */
static bool read_plain(span bytes, payloads *out, uint64_t *out_size) {
    cursor table = cursor_at(bytes, strlen(BUNDLE_MAGIC));
    uint64_t end = 0, total = 0;
    for (uint64_t count = cursor_little(&table, 8); count; count--) {
        cursor contents = cursor_at(bytes, cursor_little(&table, 8));
        payload next = {.bytes = cursor_bytes(&contents, cursor_little(&table, 8))};
        next.label = label_of(cursor_bytes(&table, cursor_little(&table, 8)));
        total += next.bytes.size;
        /* Entries that overlap could make a small file into any amount of work. */
        if (table.overrun || contents.overrun || total > bytes.size)
            return damaged();
        end = contents.at > end ? contents.at : end;
        if (strstr(next.label, "-spirv"))
            next.foreign = "SPIR-V, which only a compiler at run time can use";
        if (next.bytes.size && !str_starts(next.label, "host-"))
            PUSH(*out, next);
    }
    *out_size = table.at > end ? table.at : end;
    return (!table.overrun && span_starts(bytes, BUNDLE_MAGIC)) || damaged();
}

/* Version 1 does not record its size either: it ends where its compressed stream does. */
static bool read_compressed(span bytes, payloads *out, uint64_t *out_size) {
    cursor in = cursor_at(bytes, strlen(BUNDLE_COMPRESSED_MAGIC));
    unsigned version = (unsigned)cursor_little(&in, 2), method = (unsigned)cursor_little(&in, 2);
    if (!in.overrun && (version < 1 || version > 3 || method > BUNDLE_ZSTD))
        return FAIL("its compressed bundle has version %u and method %u, and kiln reads versions 1 "
                    "to 3 with zlib or zstd; build it with --no-offload-compress",
                    version, method);
    size_t width = version == 3 ? 8 : 4;
    uint64_t total = version == 1 ? bytes.size : cursor_little(&in, width);
    uint64_t size = cursor_little(&in, width);
    cursor_bytes(&in, 8); /* part of an MD5 sum */
    if (in.overrun || total < in.at || total > bytes.size)
        return damaged();
    in.bytes.size = total;
    span plain;
    TRY(expand(method == BUNDLE_ZSTD ? EXPAND_ZSTD : EXPAND_ZLIB, &in, size, &plain));
    *out_size = version == 1 ? in.at : total;
    return read_plain(plain, out, &size);
}

bool bundle_read(cursor *in, payloads *out) {
    span rest = {in->bytes.data + in->at, in->bytes.size - in->at};
    uint64_t size;
    TRY(span_starts(rest, BUNDLE_COMPRESSED_MAGIC) ? read_compressed(rest, out, &size)
                                                   : read_plain(rest, out, &size));
    cursor_bytes(in, size);
    return true;
}
