#ifndef IMAGE_PIECES_H
#define IMAGE_PIECES_H

#include "object.h"

/* A copy in one block, aligned to 16. */
static inline span pieces_join(pieces contents) {
    char *bytes = mem_resize(NULL, pieces_size(contents) + 1);
    size_t size = 0;
    EACH(i, contents) {
        if (contents.at[i].size)
            memcpy(bytes + size, contents.at[i].data, contents.at[i].size);
        size += contents.at[i].size;
    }
    return (span){bytes, size};
}

#endif
