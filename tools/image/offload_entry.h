/* What the readers of fatbins and of offload bundles both give. */
#ifndef IMAGE_OFFLOAD_ENTRY_H
#define IMAGE_OFFLOAD_ENTRY_H

#include "expand.h"

typedef struct {
    const char *label;   /* for messages */
    const char *target;  /* as the container gives it, or "" */
    const char *foreign; /* what it is, if that is neither machine code nor PTX; else NULL */
    bool placeholder;    /* a bundle's entry for the host, which holds no device code */
    span header;         /* a fatbin entry's, or a bundle entry's ID */
    span jit_options;    /* for the driver's compiler, if it is PTX */
    unsigned ptx_isa;    /* 10 * major + minor, if it is PTX; else 0 */
    expand_codec codec;
    span stored;
    uint64_t size;         /* once expanded, with any padding */
    uint64_t stored_share; /* of the container's bytes */
} offload_entry;

typedef struct {
    span bytes;  /* all of it */
    span header; /* a fatbin's */
    VEC(offload_entry) entries;
} offload_container;

#endif
