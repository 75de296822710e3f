#include "codec.h"

/* A weak reference takes nothing out of a static library, so these are linked only into programs
 * that name their enabler. An archive names those that its pack needs. Apple's linker leaves no
 * weak reference undefined, so there every program has them all. */
#ifndef __APPLE__
#pragma weak kiln_decode_lzma_chain
#pragma weak kiln_decode_smallest
#pragma weak kiln_decode_extreme
#endif

static const kiln_codec codecs[] = {
    [KILN_CODEC_NONE] = {.name = "none", .decode = kiln_decode_none},
    [KILN_CODEC_ZSTD] = {.name = "zstd",
                         .decode = kiln_decode_zstd,
                         .decode_chain = kiln_decode_zstd_chain},
    [KILN_CODEC_LZMA] = {.name = "lzma",
                         .decode_chain = kiln_decode_lzma_chain,
                         .enabler = "kiln_enable_smallest"},
    [KILN_CODEC_STREAMS] = {.name = "streams", .decode = kiln_decode_streams},
    [KILN_CODEC_SMALLEST] = {.name = "smallest",
                             .decode = kiln_decode_smallest,
                             .enabler = "kiln_enable_model",
                             .slow = true},
    [KILN_CODEC_EXTREME] = {.name = "extreme",
                            .decode = kiln_decode_extreme,
                            .enabler = "kiln_enable_extreme",
                            .slow = true,
                            .cached = true},
};

const kiln_codec *kiln_codec_find(uint32_t id) {
    return id < sizeof codecs / sizeof *codecs ? &codecs[id] : NULL;
}
