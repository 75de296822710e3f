/* A block is its transform's number, the size of each image's share of each stream, and a frame for
 * each stream that is not empty. */
#include "amd_streams.h"
#include "layout/ptx_tokens.h"
#include "sass_streams.h"
#include "varint.h"
#include "zstd_context.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <zstd_errors.h>

/* zstd cannot make more of a byte. */
enum { MOST_EXPANSION = 1 << 16 };

static kiln_status invert_none(const kiln_share *shares, const kiln_share *first,
                               const kiln_block_output *image) {
    (void)first;
    if (shares->size != image->size)
        return KILN_ERROR_DAMAGED;
    memcpy(image->bytes, shares->bytes, image->size);
    return KILN_OK;
}

static kiln_status invert_ptx(const kiln_share *shares, const kiln_share *first,
                              const kiln_block_output *image) {
    _Static_assert(KILN_PTX_SLACK <= KILN_BLOCK_SLACK, "the printer may overrun");
    (void)first;
    kiln_ptx_tokens tokens[KILN_PTX_STREAMS];
    for (size_t i = 0; i < KILN_PTX_STREAMS; i++)
        tokens[i] = (kiln_ptx_tokens){.bytes = shares[i].bytes, .size = shares[i].size};
    return kiln_ptx_from_tokens(tokens, image->bytes, image->size);
}

static const kiln_transform transforms[KILN_TRANSFORM_COUNT] = {
    [KILN_TRANSFORM_NONE] = {.streams = 1, .invert = invert_none},
    [KILN_TRANSFORM_SASS] = {.streams = KILN_SASS_STREAMS,
                             .overread = kiln_sass_overread,
                             .invert = kiln_sass_invert},
    [KILN_TRANSFORM_PTX] = {.streams = KILN_PTX_STREAMS, .invert = invert_ptx},
    [KILN_TRANSFORM_AMD] = {.streams = KILN_AMD_STREAMS,
                            .overread = kiln_amd_overread,
                            .invert = kiln_amd_invert},
};

typedef struct {
    const uint8_t *frame;
    size_t frame_size;
    uint64_t size, needed; /* all of it, and the shares of the images that are asked for */
    uint8_t *bytes;
} stream;

typedef struct {
    const kiln_transform *transform;
    const kiln_block_output *images;
    stream streams[KILN_MOST_STREAMS];
    kiln_share *shares; /* by image, then by stream */
    _Atomic kiln_status status;
} block_decoder;

static bool read_sizes(block_decoder *self, kiln_reader *in, size_t count) {
    uint32_t stream_count = self->transform->streams, image_count = kiln_read_varint(in);
    for (size_t i = 0; i < image_count && !in->overrun; i++) {
        for (uint32_t s = 0; s < stream_count; s++) {
            uint32_t size = kiln_read_varint(in);
            self->streams[s].size += size;
            if (i < count) {
                self->streams[s].needed += size;
                self->shares[i * stream_count + s].size = size;
            }
        }
    }
    return !in->overrun && count <= image_count;
}

static bool find_frames(block_decoder *self, kiln_reader *in) {
    for (uint32_t s = 0; s < self->transform->streams; s++) {
        stream *next = &self->streams[s];
        if (!next->size)
            continue;
        next->frame_size = kiln_read_varint(in);
        next->frame = kiln_read_bytes(in, next->frame_size);
        if (in->overrun || next->size / MOST_EXPANSION > next->frame_size)
            return false;
    }
    return in->at == in->end;
}

/* The streams lie one after the other, so only the last needs room to be read past. The pages of
 * later images' shares are never touched, and cost nothing. */
static uint8_t *place_streams(block_decoder *self, size_t count) {
    size_t largest = 0;
    uint64_t total = 1;
    for (size_t i = 0; i < count; i++)
        largest = self->images[i].size > largest ? self->images[i].size : largest;
    for (uint32_t s = 0; s < self->transform->streams; s++)
        total += self->streams[s].size;
    if (self->transform->overread)
        total += self->transform->overread(largest);
    uint8_t *memory = total <= UINT32_MAX / 2 ? malloc(total) : NULL, *at = memory;
    for (uint32_t s = 0; memory && s < self->transform->streams; s++) {
        const uint8_t *share = self->streams[s].bytes = at;
        for (size_t i = 0; i < count; i++) {
            self->shares[i * self->transform->streams + s].bytes = share;
            share += self->shares[i * self->transform->streams + s].size;
        }
        at += self->streams[s].size;
    }
    return memory;
}

/* Gives zstd one of its blocks at a time, until it has made enough. */
static kiln_status expand_start(ZSTD_DCtx *context, const stream *from) {
    ZSTD_inBuffer in = {.src = from->frame};
    ZSTD_outBuffer out = {.dst = from->bytes, .size = from->size};
    size_t wanted = 1;
    /* This is ZSTD_d_stableOutBuffer. It saves a copy, and all works without it too. */
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_DCtx_setParameter(context, ZSTD_d_experimentalParam2, 1);
    while (out.pos < from->needed) {
        if (!wanted || wanted > from->frame_size - in.size)
            return KILN_ERROR_DAMAGED;
        in.size += wanted;
        wanted = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
            return KILN_ERROR_MEMORY;
        if (ZSTD_isError(wanted))
            return KILN_ERROR_DAMAGED;
    }
    return KILN_OK;
}

static kiln_status expand(ZSTD_DCtx *context, const stream *from) {
    if (!context)
        return KILN_ERROR_MEMORY;
    if (ZSTD_getFrameContentSize(from->frame, from->frame_size) != from->size)
        return KILN_ERROR_DAMAGED;
    if (from->needed < from->size)
        return expand_start(context, from);
    size_t size =
        ZSTD_decompressDCtx(context, from->bytes, from->size, from->frame, from->frame_size);
    return size == from->size ? KILN_OK : KILN_ERROR_DAMAGED;
}

static void expand_stream(void *context, size_t index) {
    block_decoder *self = context;
    if (!self->streams[index].needed)
        return;
    ZSTD_DCtx *zstd = kiln_zstd_take();
    kiln_status status = expand(zstd, &self->streams[index]);
    kiln_zstd_give_back(zstd);
    if (status != KILN_OK)
        self->status = status;
}

static void invert_image(void *context, size_t index) {
    block_decoder *self = context;
    if (!self->images[index].bytes)
        return;
    kiln_status status = self->transform->invert(self->shares + index * self->transform->streams,
                                                 self->shares, &self->images[index]);
    if (status != KILN_OK)
        self->status = status;
}

static kiln_status decode(block_decoder *self, kiln_reader *in, size_t count) {
    if (!read_sizes(self, in, count) || !find_frames(self, in))
        return KILN_ERROR_DAMAGED;
    uint8_t *memory = place_streams(self, count);
    if (!memory)
        return KILN_ERROR_MEMORY;
    uint64_t needed = 0, wanted = 0, wanted_count = 0;
    for (uint32_t s = 0; s < self->transform->streams; s++)
        needed += self->streams[s].needed;
    for (size_t i = 0; i < count; i++) {
        wanted += self->images[i].bytes ? self->images[i].size : 0;
        wanted_count += self->images[i].bytes != NULL;
    }
    kiln_streams_run(needed, self->transform->streams, expand_stream, self);
    if (self->status == KILN_OK)
        kiln_streams_run(wanted_count > 1 ? wanted : 0, count, invert_image, self);
    free(memory);
    return self->status;
}

kiln_status kiln_decode_streams(const uint8_t *stored, size_t stored_size,
                                const kiln_block_output *images, size_t count) {
    kiln_reader in = kiln_reader_of(stored, stored_size);
    uint32_t transform = kiln_read_varint(&in);
    if (transform >= KILN_TRANSFORM_COUNT)
        return KILN_ERROR_DAMAGED;
    block_decoder self = {.transform = &transforms[transform], .images = images};
    self.shares = calloc(count * self.transform->streams + 1, sizeof *self.shares);
    if (!self.shares)
        return KILN_ERROR_MEMORY;
    kiln_status status = decode(&self, &in, count);
    free(self.shares);
    return status;
}
