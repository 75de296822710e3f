/* Target names, and the vendors' rules for which image runs on which device. */
#ifndef KILN_TARGET_H
#define KILN_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { KILN_VENDOR_CUDA, KILN_VENDOR_HIP, KILN_VENDOR_HOST, KILN_VENDOR_METAL } kiln_vendor;
enum { KILN_VENDOR_COUNT = 4 };

enum { KILN_FEATURE_SRAMECC, KILN_FEATURE_XNACK, KILN_FEATURE_COUNT };

typedef struct {
    kiln_vendor vendor;
    bool ptx;                          /* compute_NN rather than sm_NN */
    unsigned number;                   /* 10 * major + minor */
    char suffix;                       /* 'a', 'f' or 0 */
    char processor[24];                /* "gfx90a", "gfx11-generic" */
    char features[KILN_FEATURE_COUNT]; /* '+', '-', or 0 for either */
} kiln_target;

typedef struct {
    char text[48];
} kiln_target_text;

/* "cuda", "hip", "host" or "metal". */
const char *kiln_vendor_name(kiln_vendor vendor);

bool kiln_target_parse(const char *text, kiln_target *out);

/* The one spelling of a target: AMD features in alphabetical order. */
kiln_target_text kiln_target_name(const kiln_target *target);

/* 0 if the image cannot run on the device, with the reason in *out_why; else higher is better. */
unsigned kiln_target_rank(const kiln_target *image, const kiln_target *device,
                          const char **out_why);

/* The generic target that covers an AMD processor, or NULL. */
const char *kiln_target_generic(const kiln_target *device);

/* Whether a launch of the image may overlap the kernel before it. That takes code that was compiled
 * as compute_90 or later: in older code, the wait for that kernel was compiled out, whichever GPU
 * it was assembled for. `bytes` is the decoded image. */
bool kiln_target_can_overlap(const kiln_target *image, const void *bytes, size_t size);

#endif
