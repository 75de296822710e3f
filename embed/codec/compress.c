/* A module's images are near copies of each other, so each is coded against the one before it. */
#include "library.h"

#include <zstd.h>

static const struct {
    const char *name;
    int level;      /* zstd's */
    unsigned chain; /* the most images that are decoded to get one */
} settings[] = {
    [COMPRESS_NONE] = {"none", 0, 1},
    [COMPRESS_FAST] = {"fast", 1, 1},
    [COMPRESS_DEFAULT] = {"default", 19, 4},
    [COMPRESS_SMALLEST] = {"smallest", 0, KILN_MAX_CHAIN},
};

bool compression_parse(const char *text, compression *out) {
    for (*out = 0; *out < COUNT_OF(settings); ++*out)
        if (str_equal(text, settings[*out].name))
            return true;
    return FAIL("'%s' is no compression; use none, fast, default or smallest", text);
}

/* sm_90's code has the least in common with its predecessor's, so it is the cheapest place to start
 * afresh and keep the newer GPUs' chains short. */
static bool is_hopper_or_later(const kiln_target *target) {
    return target->vendor == KILN_VENDOR_CUDA && !target->ptx && target->number >= 90;
}

static bool can_follow(const image *next, const image *base, compression level) {
    unsigned depth = 1;
    for (const image *link = base; link; link = link->base)
        depth++;
    return base && depth <= settings[level].chain && base->target.vendor == next->target.vendor &&
           base->target.ptx == next->target.ptx &&
           (level == COMPRESS_SMALLEST ||
            is_hopper_or_later(&base->target) == is_hopper_or_later(&next->target));
}

static bool compress_zstd(ZSTD_CCtx *context, image *of, int level) {
    enum { SMALLEST_WINDOW = 10, LARGEST_WINDOW = 30, LONG_RANGE_WINDOW = 24 };
    span base = of->base ? of->base->bytes : (span){0};
    int window = SMALLEST_WINDOW;
    while (window < LARGEST_WINDOW && (base.size + of->bytes.size) >> window)
        window++;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    if (base.size) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, window);
        if (window > LONG_RANGE_WINDOW)
            ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
        /* zstd's output changes if the prefix ends where the input starts. Here each is a block of
         * its own, with the pool's header between any two. */
        ZSTD_CCtx_refPrefix(context, base.data, base.size);
    }
    size_t capacity = ZSTD_compressBound(of->bytes.size);
    char *stored = mem_resize(NULL, capacity);
    size_t size = ZSTD_compress2(context, stored, capacity, of->bytes.data, of->bytes.size);
    if (ZSTD_isError(size))
        return FAIL("%s: cannot compress it: %s", of->origin, ZSTD_getErrorName(size));
    of->stored = (span){mem_resize(stored, size), size};
    of->record.codec = KILN_CODEC_ZSTD;
    return true;
}

bool module_compress(module *of, compression level) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    bool ok = context || FAIL("out of memory");
    for (size_t i = 0; ok && i < of->images.count; i++) {
        image *next = of->images.at[i], *previous = i ? of->images.at[i - 1] : NULL;
        next->base = can_follow(next, previous, level) ? previous : NULL;
        next->stored = next->bytes;
        ok = !settings[level].level || compress_zstd(context, next, settings[level].level);
    }
    ZSTD_freeCCtx(context);
    for (size_t first = 0, end = 1; ok && level == COMPRESS_SMALLEST && first < of->images.count;
         first = end++) {
        while (end < of->images.count && of->images.at[end]->base)
            end++;
        ok = images_compress_lzma(of->images.at + first, end - first);
    }
    EACH(i, of->images) {
        image *done = of->images.at[i];
        done->record.stored_size = (uint32_t)done->stored.size;
        done->record.stored_hash = kiln_hash_bytes(done->stored.data, done->stored.size);
    }
    return ok;
}
