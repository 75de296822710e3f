/* Reads NVIDIA's fatbins. */
#ifndef IMAGE_FATBIN_H
#define IMAGE_FATBIN_H

#include "fatbin_layout.h"
#include "offload_entry.h"

bool fatbin_starts(span bytes);

/* Reads the fatbin that `bytes` starts with. */
bool fatbin_read(span bytes, offload_container *out);

#endif
