/* The device code that nvcc or hipcc put in a file, whether that has been shrunk since or not. */
#ifndef IMPORT_VENDOR_CODE_H
#define IMPORT_VENDOR_CODE_H

#include "offload.h"
#include "target.h"
#include "view.h"

typedef struct {
    const char *module;
    kiln_target target;
    const char *foreign; /* what it is, if no driver runs it; `target` is then unset */
    uint64_t stored_bytes;
    const char *file;           /* the one beside the binary that stores it, or NULL */
    const offload_entry *entry; /* where it is; or NULL, and it is in the pack: */
    uint32_t number_in_pack;
} vendor_image;

typedef struct {
    const char *name; /* of the file, or its path in a wheel */
    span bytes;       /* the whole file */
    kiln_view *pack;  /* what `kiln shrink` made, or NULL */
    offload_containers containers;
    VEC(vendor_image) images; /* by module. Those in side files that are missing are left out */
    uint64_t stored_bytes;    /* inside the file */
    uint64_t beside_bytes;
} vendor_code;

/* Fills `images` and the sizes from `pack` and `containers`. */
void vendor_code_list(vendor_code *code);

/* `bytes` is followed by a NUL, and lasts until the call returns. */
typedef bool vendor_image_visitor(void *context, size_t image, span bytes);

/* Checks and decodes every image. Several threads may be in `visit` at once. */
bool vendor_code_visit(const vendor_code *code, vendor_image_visitor *visit, void *context);

/* The same with no visitor. */
bool vendor_code_check(const vendor_code *code);

/* "module 0042 (sm_90)" */
const char *vendor_image_label(const vendor_image *of);

#endif
