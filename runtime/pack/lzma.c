/* The decoder for `smallest`. Nothing else in the loader refers to this file strongly, so only the
 * programs that need it link it, and liblzma. */
#include "view.h"

#ifdef KILN_HAVE_LZMA
#include <lzma.h>

static bool read_exactly(lzma_stream *stream, void *out, size_t size) {
    stream->next_out = out;
    stream->avail_out = size;
    return !size || (lzma_code(stream, LZMA_RUN) == LZMA_OK && stream->avail_out == 0);
}

kiln_status kiln_decode_lzma(kiln_view *view, const uint32_t *chain, size_t length, char *out) {
    uint64_t total = 0;
    for (size_t i = 0; i < length; i++)
        total += kiln_view_image(view, chain[i])->size + KILN_LZMA_ALIGN;
    lzma_options_lzma options = {.dict_size = kiln_lzma_window(total)};
    lzma_stream stream = LZMA_STREAM_INIT;
    if (lzma_raw_decoder(&stream, (lzma_filter[]){{LZMA_FILTER_LZMA2, &options},
                                                  {LZMA_VLI_UNKNOWN, NULL}}) != LZMA_OK)
        return KILN_NO_MEMORY();
    bool ok = true;
    while (ok && length--) {
        const kiln_image_record *image = kiln_view_image(view, chain[length]);
        uint8_t discarded[4096];
        stream.next_in = (const uint8_t *)view + image->offset;
        stream.avail_in = image->stored_size;
        /* The earlier images only have to pass through the decoder's window. */
        size_t skip = length ? image->size + (0 - image->size) % KILN_LZMA_ALIGN : 0;
        for (size_t step; ok && skip; skip -= step) {
            step = skip < sizeof discarded ? skip : sizeof discarded;
            ok = read_exactly(&stream, discarded, step);
        }
        if (ok && length && stream.avail_in)
            ok = lzma_code(&stream, LZMA_RUN) == LZMA_OK && stream.avail_in == 0;
        ok = ok && (length || read_exactly(&stream, out, image->size));
    }
    lzma_end(&stream);
    return ok ? KILN_OK
              : KILN_FAIL(KILN_ERROR_DAMAGED, "the image does not decode to its recorded size");
}

kiln_status kiln_enable_smallest(void) {
    return KILN_OK;
}

#else

kiln_status kiln_enable_smallest(void) {
    return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "this kiln was built without liblzma");
}

#endif
