/* `smallest`: neighbouring images go through one LZMA2 stream, which is flushed after each. So each
 * has bytes of its own, yet is coded with all that the coder has learnt from the ones before. */
#include "library.h"

#ifdef KILN_HAVE_LZMA
#include <lzma.h>

static bool feed(lzma_stream *stream, span bytes, lzma_action action, buffer *out) {
    uint8_t chunk[1 << 16];
    lzma_ret result = LZMA_OK;
    stream->next_in = (const uint8_t *)bytes.data;
    stream->avail_in = bytes.size;
    while (result == LZMA_OK && (stream->avail_in || action != LZMA_RUN)) {
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        result = lzma_code(stream, action);
        buf_add(out, chunk, sizeof chunk - stream->avail_out);
    }
    return result == LZMA_OK || result == LZMA_STREAM_END;
}

/* What a byte means depends on its place in an instruction: 16 bytes on NVIDIA, 4 or 8 on AMD. */
static lzma_options_lzma options_for(const kiln_target *target, uint64_t total) {
    lzma_options_lzma options;
    lzma_lzma_preset(&options, 9 | LZMA_PRESET_EXTREME);
    options.dict_size = kiln_lzma_window(total);
    bool sass = target->vendor == KILN_VENDOR_CUDA && !target->ptx,
         amd = target->vendor == KILN_VENDOR_HIP;
    options.pb = sass ? 4 : amd ? 2 : 0;
    options.lp = sass ? 3 : options.pb;
    options.lc = sass ? 1 : amd ? 0 : 3;
    return options;
}

bool images_compress_lzma(image *const *chain, size_t count) {
    static const char zeros[KILN_LZMA_ALIGN];
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += chain[i]->bytes.size + KILN_LZMA_ALIGN;
    lzma_options_lzma options = options_for(&chain[0]->target, total);
    lzma_stream stream = LZMA_STREAM_INIT;
    bool ok = lzma_raw_encoder(&stream, (lzma_filter[]){{LZMA_FILTER_LZMA2, &options},
                                                        {LZMA_VLI_UNKNOWN, NULL}}) == LZMA_OK;
    for (size_t i = 0; ok && i < count; i++) {
        buffer stored = {0};
        ok = feed(&stream, chain[i]->bytes, LZMA_RUN, &stored) &&
             feed(&stream, (span){zeros, (0 - chain[i]->bytes.size) % KILN_LZMA_ALIGN},
                  LZMA_SYNC_FLUSH, &stored);
        chain[i]->stored = buf_span(&stored);
        chain[i]->record.codec = KILN_CODEC_LZMA;
    }
    lzma_end(&stream);
    return ok || FAIL("%s: out of memory for LZMA; use another compression", chain[0]->origin);
}

#else

bool images_compress_lzma(image *const *chain, size_t count) {
    (void)count;
    return FAIL("%s: `smallest` needs LZMA, and this kiln was built without it; install "
                "liblzma-dev and rebuild kiln, or use `default`",
                chain[0]->origin);
}

#endif
