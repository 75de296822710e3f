/* The inverse of runtime/codec/streams/decode_streams.c. */
#include "transforms.h"

#include "layout/elf_sections.h"
#include "layout/ptx_tokenise.h"
#include "streams/amd_streams.h"
#include "streams/sass_streams.h"
#include "varint.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

static bool transform_none(const block_input *images, size_t count, stream_set *out) {
    for (size_t i = 0; i < count; i++)
        if (!kiln_append_bytes(out->streams, images[i].bytes, images[i].size) ||
            !streams_end_image(out))
            return false;
    return true;
}

static bool transform_ptx(const block_input *images, size_t count, stream_set *out) {
    for (size_t i = 0; i < count; i++)
        if (!ptx_tokenise(images[i].bytes, images[i].size, out->streams) || !streams_end_image(out))
            return false;
    return true;
}

static const struct {
    block_transform *apply;
    uint32_t streams;
} transforms[KILN_TRANSFORM_COUNT] = {
    [KILN_TRANSFORM_NONE] = {.apply = transform_none, .streams = 1},
    [KILN_TRANSFORM_SASS] = {.apply = transform_sass, .streams = KILN_SASS_STREAMS},
    [KILN_TRANSFORM_PTX] = {.apply = transform_ptx, .streams = KILN_PTX_STREAMS},
    [KILN_TRANSFORM_AMD] = {.apply = transform_amd, .streams = KILN_AMD_STREAMS},
};

static kiln_transform_id transform_for(const block_input *image) {
    enum { FIRST_SM = 70, PTX_HEADER_BYTES = 4096 };
    kiln_elf_layout layout;
    if (kiln_elf_read_header(image->bytes, image->size, 1, &layout)) {
        if (layout.machine == KILN_MACHINE_AMD)
            return KILN_TRANSFORM_AMD;
        return layout.architecture >= FIRST_SM ? KILN_TRANSFORM_SASS : KILN_TRANSFORM_NONE;
    }
    size_t start = image->size < PTX_HEADER_BYTES ? image->size : PTX_HEADER_BYTES;
    bool is_ptx = memmem(image->bytes, start, ".version", strlen(".version"));
    return is_ptx ? KILN_TRANSFORM_PTX : KILN_TRANSFORM_NONE;
}

typedef struct {
    stream_set set;
    size_t image_count;
    uint64_t bytes; /* of the images */
    kiln_byte_array frames[KILN_MOST_STREAMS];
    atomic_bool failed;
} block_writer;

static size_t share_end(const stream_set *set, size_t image, size_t stream) {
    return set->ends.at[image * KILN_MOST_STREAMS + stream];
}

static size_t share_size(const stream_set *set, size_t image, size_t stream) {
    return share_end(set, image, stream) - (image ? share_end(set, image - 1, stream) : 0);
}

static bool feed(ZSTD_CCtx *context, ZSTD_inBuffer *in, ZSTD_EndDirective end,
                 kiln_byte_array *frame) {
    for (size_t left = 1; left;) {
        if (!KILN_RESERVE(*frame, ZSTD_CStreamOutSize()))
            return false;
        ZSTD_outBuffer out = {.dst = frame->at, .size = frame->capacity, .pos = frame->count};
        left = ZSTD_compressStream2(context, &out, in, end);
        frame->count = out.pos;
        if (ZSTD_isError(left))
            return false;
    }
    return true;
}

/* zstd decodes whole blocks of its own. Ending one after each share lets the decoder stop there. It
 * costs 2 to 7% in size, and pays only where a few microseconds count. */
static bool flush_shares(ZSTD_CCtx *context, block_writer *self, size_t stream, ZSTD_inBuffer *in) {
    enum { LEAST_SHARE = 2 << 10 };
    for (size_t i = 0; i + 1 < self->image_count; i++) {
        in->size = share_end(&self->set, i, stream);
        if (in->size - in->pos < LEAST_SHARE || in->size == self->set.streams[stream].count)
            continue;
        if (!feed(context, in, ZSTD_e_flush, &self->frames[stream]))
            return false;
    }
    return true;
}

static bool compress_stream(ZSTD_CCtx *context, block_writer *self, size_t stream) {
    /* Level 19 saves little more than 18 and takes much longer. */
    enum { TINY_BLOCK = 256 << 10, SMALL_BLOCK = 4 << 20, LONG_STREAM = 4 << 20 };
    const kiln_byte_array *bytes = &self->set.streams[stream];
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, self->bytes <= SMALL_BLOCK ? 19 : 18);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, KILN_STREAM_WINDOW_LOG);
    if (bytes->count > LONG_STREAM)
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_setPledgedSrcSize(context, bytes->count);
    ZSTD_inBuffer in = {.src = bytes->at};
    if (self->bytes <= TINY_BLOCK && !flush_shares(context, self, stream, &in))
        return false;
    in.size = bytes->count;
    return feed(context, &in, ZSTD_e_end, &self->frames[stream]);
}

static void run_stream(void *context, size_t stream) {
    block_writer *self = context;
    if (!self->set.streams[stream].count)
        return;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    if (!zstd || !compress_stream(zstd, self, stream))
        self->failed = true;
    ZSTD_freeCCtx(zstd);
}

static bool add_number(kiln_byte_array *out, size_t number) {
    return number <= UINT32_MAX && streams_add_varint(out, (uint32_t)number);
}

static bool join_frames(const block_writer *self, kiln_transform_id transform,
                        kiln_byte_array *out) {
    uint32_t streams = transforms[transform].streams;
    if (!add_number(out, transform) || !add_number(out, self->image_count))
        return false;
    for (size_t i = 0; i < self->image_count; i++)
        for (size_t s = 0; s < streams; s++)
            if (!add_number(out, share_size(&self->set, i, s)))
                return false;
    for (const kiln_byte_array *frame = self->frames; frame < self->frames + streams; frame++)
        if (frame->count &&
            (!add_number(out, frame->count) || !kiln_append_bytes(out, frame->at, frame->count)))
            return false;
    return true;
}

bool encode_streams(const block_input *images, size_t count, uint8_t **out, size_t *out_size) {
    kiln_transform_id transform = transform_for(images);
    for (size_t i = 1; i < count; i++)
        if (transform_for(&images[i]) != transform)
            return false;
    block_writer self = {.image_count = count};
    for (size_t i = 0; i < count; i++)
        self.bytes += images[i].size;
    kiln_byte_array block = {0};
    self.failed = !transforms[transform].apply(images, count, &self.set);
    if (!self.failed)
        kiln_parallel(transforms[transform].streams, run_stream, &self);
    bool ok = !self.failed && join_frames(&self, transform, &block);
    for (size_t s = 0; s < KILN_MOST_STREAMS; s++) {
        free(self.set.streams[s].at);
        free(self.frames[s].at);
    }
    free(self.set.ends.at);
    if (!ok) {
        free(block.at);
        return false;
    }
    *out = block.at;
    *out_size = block.count;
    return true;
}
