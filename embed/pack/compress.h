/* Codes a library's images into blocks, on every core. */
#ifndef EMBED_COMPRESS_H
#define EMBED_COMPRESS_H

#include "parts.h"

typedef struct {
    compression level;
    target_groups groups; /* each gets blocks of its own, so that it can go to a file of its own */
    /* Checked packs that this version of kiln wrote. A block of theirs that would come out the same
     * is taken as it is. They must outlive the library. */
    VEC(kiln_view *) earlier;
    /* Optional. Counts decoded bytes, and is never called by two threads at once. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
} compress_options;

/* Gives every image its block. Each block is decoded again and compared with its images. The
 * modules must have their final names and order. */
bool library_compress(library *lib, const compress_options *options);

#endif
