#include "expand.h"

#include <inttypes.h>
#include <zlib.h>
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

static bool expand_none(cursor *in, char *out, size_t size) {
    cursor_copy(in, out, size);
    return !in->overrun;
}

static bool expand_zlib(cursor *in, char *out, size_t size) {
    unsigned long made = size, used = in->bytes.size - in->at;
    int status = uncompress2((Bytef *)out, &made, (const Bytef *)in->bytes.data + in->at, &used);
    cursor_bytes(in, used);
    return status == Z_OK && made == size;
}

bool expand(expand_codec codec, cursor *in, uint64_t size, span *out) {
    static const struct {
        const char *name;
        uint64_t best_ratio; /* that the format allows */
        bool (*run)(cursor *, char *, size_t);
    } codecs[] = {
        [EXPAND_NONE] = {.name = "plain", .best_ratio = 1, .run = expand_none},
        [EXPAND_LZ4] = {.name = "LZ4", .best_ratio = 255, .run = expand_lz4},
        [EXPAND_ZLIB] = {.name = "zlib", .best_ratio = 1032, .run = expand_zlib},
        [EXPAND_ZSTD] = {.name = "zstd", .best_ratio = 32768, .run = expand_zstd},
    };
    if (size / codecs[codec].best_ratio > in->bytes.size - in->at)
        return FAIL("it claims %" PRIu64 " bytes, more than its %s data can hold; fetch or build "
                    "it again",
                    size, codecs[codec].name);
    if (size > EXPAND_MAX_BYTES)
        return FAIL("it expands to more than 16 GiB; split it");
    char *bytes = mem_resize(NULL, size + 1);
    bytes[size] = 0;
    *out = (span){bytes, size};
    if (!codecs[codec].run(in, bytes, size))
        return FAIL("its %s data is truncated or damaged; fetch or build it again",
                    codecs[codec].name);
    return true;
}
