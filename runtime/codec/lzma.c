/* What `smallest` meant in formats 1 and 2: a chain is one raw LZMA2 stream, flushed after each
 * image. Only programs that call kiln_enable_smallest link this file, and liblzma. */
#include "codec.h"

#include "error.h"

#ifdef KILN_HAVE_LZMA
#include <lzma.h>

enum {
    IMAGE_ALIGN = 16, /* zeros pad each image to this */
    LEAST_WINDOW = 4096,
    MOST_WINDOW = 64 << 20
};

static uint32_t window_of(const kiln_chain_link *links, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += links[i].size + IMAGE_ALIGN;
    if (total < LEAST_WINDOW)
        return LEAST_WINDOW;
    return total > MOST_WINDOW ? MOST_WINDOW : (uint32_t)total;
}

static bool read_exactly(lzma_stream *stream, void *out, size_t size) {
    stream->next_out = out;
    stream->avail_out = size;
    return !size || (lzma_code(stream, LZMA_RUN) == LZMA_OK && stream->avail_out == 0);
}

/* An earlier image only has to pass through the decoder's window. */
static bool pass_over(lzma_stream *stream, size_t size) {
    uint8_t discarded[4096];
    for (size_t left = size + (0 - size) % IMAGE_ALIGN, step; left; left -= step) {
        step = left < sizeof discarded ? left : sizeof discarded;
        if (!read_exactly(stream, discarded, step))
            return false;
    }
    return !stream->avail_in || (lzma_code(stream, LZMA_RUN) == LZMA_OK && !stream->avail_in);
}

kiln_status kiln_decode_lzma_chain(const kiln_chain_link *links, size_t count, uint8_t *out) {
    lzma_options_lzma options = {.dict_size = window_of(links, count)};
    lzma_filter filters[] = {{.id = LZMA_FILTER_LZMA2, .options = &options},
                             {.id = LZMA_VLI_UNKNOWN}};
    lzma_stream stream = LZMA_STREAM_INIT;
    if (lzma_raw_decoder(&stream, filters) != LZMA_OK)
        return KILN_ERROR_MEMORY;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        stream.next_in = links[i].stored;
        stream.avail_in = links[i].stored_size;
        ok = i + 1 < count ? pass_over(&stream, links[i].size)
                           : read_exactly(&stream, out, links[i].size);
    }
    lzma_end(&stream);
    return ok ? KILN_OK : KILN_ERROR_DAMAGED;
}

kiln_status kiln_enable_smallest(void) {
    return kiln_enable_model();
}

#else

/* Apple's linker leaves no weak reference undefined. */
kiln_status kiln_decode_lzma_chain(const kiln_chain_link *links, size_t count, uint8_t *out) {
    (void)links;
    (void)count;
    *out = 0;
    return KILN_ERROR_UNSUPPORTED;
}

kiln_status kiln_enable_smallest(void) {
    return kiln_enable_model();
}

#endif
