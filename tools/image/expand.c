/* Building kiln must take neither liblz4 nor zlib. LZ4's block format is small enough to decode
 * here, and zlib, which only a clang built without zstd writes, is opened when it is needed. */
#include "expand.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <zstd.h>

static uint64_t lz4_length(cursor *in, uint64_t nibble) {
    uint64_t length = nibble;
    for (uint64_t more = nibble == 15 ? 255 : 0; more == 255; length += more)
        more = cursor_little(in, 1);
    return length;
}

static bool expand_lz4(cursor *in, char *out, size_t size) {
    enum { SHORTEST_MATCH = 4 };
    for (size_t at = 0;;) {
        uint64_t token = cursor_little(in, 1);
        span literals = cursor_bytes(in, lz4_length(in, token >> 4));
        if (in->overrun || literals.size > size - at)
            return false;
        memcpy(out + at, literals.data, literals.size);
        at += literals.size;
        if (!cursor_more(in))
            return at == size;
        uint64_t distance = cursor_little(in, 2);
        uint64_t length = lz4_length(in, token & 15) + SHORTEST_MATCH;
        if (!distance || distance > at || length > size - at)
            return false;
        for (; length; length--, at++) /* a match may overlap what it writes */
            out[at] = out[at - distance];
    }
}

static bool expand_zstd(cursor *in, char *out, size_t size) {
    size_t stored = ZSTD_findFrameCompressedSize(in->bytes.data + in->at, in->bytes.size - in->at);
    return !ZSTD_isError(stored) &&
           ZSTD_decompress(out, size, cursor_bytes(in, stored).data, stored) == size;
}

static int (*uncompress2)(char *, unsigned long *, const char *, unsigned long *);

static bool open_zlib(void) {
    void *zlib = dlopen("libz.so.1", RTLD_NOW), *entry = zlib ? dlsym(zlib, "uncompress2") : NULL;
    memcpy(&uncompress2, &entry, sizeof entry);
    return entry || FAIL("it is compressed with zlib, and libz.so.1 is missing or older than "
                         "1.2.11; install zlib");
}

static bool expand_zlib(cursor *in, char *out, size_t size) {
    unsigned long made = size, used = in->bytes.size - in->at;
    int status = uncompress2(out, &made, in->bytes.data + in->at, &used);
    cursor_bytes(in, used);
    return status == 0 && made == size;
}

bool expand(expand_codec codec, cursor *in, uint64_t size, span *out) {
    static const struct {
        const char *name;
        uint64_t best_ratio; /* that the format allows */
        bool (*run)(cursor *, char *, size_t);
    } codecs[] = {[EXPAND_LZ4] = {"LZ4", 255, expand_lz4},
                  [EXPAND_ZLIB] = {"zlib", 1032, expand_zlib},
                  [EXPAND_ZSTD] = {"zstd", 32768, expand_zstd}};
    TRY(codec != EXPAND_ZLIB || uncompress2 || open_zlib());
    if (size / codecs[codec].best_ratio > in->bytes.size - in->at)
        return FAIL("it claims %" PRIu64 " bytes, more than its %s data can hold; fetch or build "
                    "it again",
                    size, codecs[codec].name);
    if (size > EXPAND_MAX_BYTES)
        return FAIL("it expands to more than 16 GiB; split it");
    char *bytes = mem_resize(NULL, size + 1);
    bytes[size] = 0;
    *out = (span){bytes, size};
    return codecs[codec].run(in, bytes, size) ||
           FAIL("its %s data is truncated or damaged; fetch or build it again", codecs[codec].name);
}
