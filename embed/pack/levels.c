#include "levels.h"

static const encoding none = {.codec = KILN_CODEC_NONE, .encode = encode_none};
static const encoding quick_zstd = {
    .codec = KILN_CODEC_ZSTD, .encode = encode_zstd_quickly, .fallback = &none};
static const encoding zstd = {.codec = KILN_CODEC_ZSTD, .encode = encode_zstd, .fallback = &none};
static const encoding streams = {
    .codec = KILN_CODEC_STREAMS, .encode = encode_streams, .fallback = &zstd};
static const encoding smallest = {
    .codec = KILN_CODEC_SMALLEST, .encode = encode_smallest, .fallback = &streams};
static const encoding extreme = {
    .codec = KILN_CODEC_EXTREME, .encode = encode_extreme, .fallback = &streams};

#define MIB (1U << 20)

static const level_settings levels[] = {
    [COMPRESS_NONE] = {.name = "none", .for_gpu_code = &none, .for_the_rest = &none, .targets = 1},
    [COMPRESS_FAST] = {.name = "fast",
                       .for_gpu_code = &quick_zstd,
                       .for_the_rest = &quick_zstd,
                       .targets = 1},
    [COMPRESS_DEFAULT] = {.name = "default",
                          .for_gpu_code = &streams,
                          .for_the_rest = &streams,
                          .neighbours = 32,
                          .least_bytes = MIB,
                          .most_bytes = 48 * MIB,
                          .targets = 4,
                          .quick_bytes = MIB / 8},
    [COMPRESS_SMALLEST] = {.name = "smallest",
                           .for_gpu_code = &smallest,
                           .for_the_rest = &streams,
                           .neighbours = 32,
                           .least_bytes = MIB,
                           .most_bytes = 16 * MIB,
                           .targets = 4},
    [COMPRESS_EXTREME] = {.name = "extreme",
                          .for_gpu_code = &extreme,
                          .for_the_rest = &streams,
                          .neighbours = 32,
                          .least_bytes = 4 * MIB,
                          .most_bytes = 16 * MIB,
                          .targets = 4},
};

const level_settings *level_settings_of(compression level) {
    return &levels[level];
}

bool compression_parse(const char *text, compression *out) {
    for (*out = 0; *out < COUNT_OF(levels); ++*out)
        if (str_equal(text, levels[*out].name))
            return true;
    return FAIL("'%s' is no level of compression; use none, fast, default, smallest or extreme",
                text);
}

const char *compression_name(compression level) {
    return levels[level].name;
}
