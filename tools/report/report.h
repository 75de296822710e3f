/* All that can be told about a pack, gathered once for `kiln inspect`, `diff` and `doctor`. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "measure.h"
#include "select.h"
#include "vendor_code.h"

typedef struct report_image {
    const kiln_image_record *record;
    const char *module, *target;
    const char *file;                 /* the one beside the library that stores it, or NULL */
    const char *missing;              /* that file's path if it is not installed, else NULL */
    const kiln_image_record *stored;  /* its record in that file, or else `record` */
    const char *problem;              /* why it could not be read though it is there, or NULL */
    const struct report_image *twin;  /* the earlier image whose stored bytes it shares, or NULL */
    uint64_t stored_bytes;            /* 0 if it has a twin */
    uint64_t code_bytes, debug_bytes; /* parts of record->size */
    bool line_info, measured;
    VEC(struct report_site *) kernels;
} report_image;

/* A kernel or global in one image. */
typedef struct report_site {
    const struct report_symbol *owner;
    const report_image *image;
    const char *symbol;
    usage usage;
    const launch_traits *traits; /* never NULL */
    strings variants;            /* the keys of those that it serves */
} report_site;

typedef VEC(struct report_symbol *) report_symbols;

/* A kernel, a variant of one, or a global. A variant has some of its kernel's sites. */
typedef struct report_symbol {
    const kiln_symbol_record *record;
    const char *name;
    symbol_name spelled;
    VEC(report_site *) sites; /* at least one */
    VEC(kiln_param_record) params;
    strings targets;
    const char *keys;        /* a variant's: "TILE=64,STAGES=2" */
    report_symbols variants; /* a kernel's; the first is the default */
    VEC(tuned_choice) tuned;
} report_symbol;

typedef struct {
    kiln_view *view;
    const char *name;
    const vendor_code
        *binary;   /* or NULL for one of kiln's libraries. See survey.c for its `view` */
    uint64_t size; /* with the installed files beside it */
    uint64_t index_bytes;
    VEC(report_image) images;
    report_symbols kernels, globals;
} report;

typedef VEC(report *) reports;

/* Reads the index alone, so every figure of usage is unknown. */
report *report_open(kiln_view *view);

/* Decodes each image and fills in its figures, or its `problem`. */
void report_measure(report *of);

void report_take_facts(report_image *to, const image_facts *facts);

/* Whether it has too many kernels or images for a reader to want them all listed. */
bool report_is_crowded(const report *of);

/* The part of its image's stored size that is in proportion to the kernel's code, or KILN_NONE.
 * Images are compressed whole, so this is an estimate. */
uint32_t report_stored_share(const report_site *place);

/* "1,024 bytes", and then what the files beside it add. */
const char *report_size(const report *of);

/* What is wrong or unusual about an image, or "". */
const char *report_image_notes(const report_image *of);

/* "4, 8, 8" */
const char *report_param_sizes(const report_symbol *kernel);

static inline const char *report_abi(const report *of) {
    return kiln_view_string(of->view, of->view->abi);
}

/* The kernel with only the sites that serve no variant, which may be none, and then its variants.
 */
report_symbols report_with_variants(const report_symbol *kernel);

/* ---- traits.c: what a launcher supplies ---- */

strings traits_hidden(const launch_traits *traits);

/* Each is "" if there is nothing to say. */
const char *traits_launch(const launch_traits *traits);
const char *traits_rules(const launch_traits *traits);

/* Those two, the scratch memory and its plan. */
strings traits_lines(const launch_traits *traits);

/* A site's lines, or none if the next site's are the same. */
strings traits_after_site(const report_symbol *kernel, size_t index);

const launch_traits *traits_of_most_scratch(const report_symbol *kernel);

/* "NVIDIA H100 (sm_90), shape 512x512" */
const char *tuned_case(const tuned_choice *choice);

/* ---- space.c: what takes the space ---- */

typedef struct {
    const char *name;
    uint64_t bytes, stored_bytes;
    VEC(const report_image *) images;
} report_share;

typedef VEC(report_share *) report_shares;

/* The images by module or by target, the largest as stored first. */
report_shares report_by_module(const report *of);
report_shares report_by_target(const report *of);

/* ---- totals.c ---- */

typedef struct {
    const char *name;
    size_t count;
    uint64_t code_bytes, stored_bytes; /* over all targets */
} kernel_total;

typedef VEC(kernel_total *) kernel_totals;

/* A template's instances, and a name's overloads, together. The largest as stored is first. */
kernel_totals report_by_template(const report *of);

/* The kernels that several modules hold for one target. The bytes are those of the extra copies. */
kernel_totals report_repeats(const report *of);

/* ---- coverage.c: which GPUs can run it ---- */

/* The values are grades: higher is better. */
typedef enum {
    COVERED_NOT = 0,
    COVERED_PARTLY = 1,
    COVERED_BY_JIT = 2,
    COVERED_NATIVELY = 3
} coverage_level;

typedef struct {
    kiln_platform platform;
    const char *device, *products;
} report_device;

typedef VEC(report_device) report_devices;

typedef struct {
    coverage_level level;
    uint32_t native, jit, missing; /* kernels; the rest are not meant for the device */
    uint32_t min_driver;
    strings targets; /* of the images that it gets */
} coverage;

/* The common GPUs and the host, and a device for each other target in these packs. */
report_devices coverage_devices(reports packs);
coverage coverage_of(kiln_view *view, const kiln_platform *platform);

/* "none", "partial", "jit" or "native". */
const char *coverage_name(coverage_level level);

/* For each module, the image that the device gets and the reason against each other one. */
void coverage_explain(buffer *out, kiln_view *view, const kiln_platform *platform,
                      const char *indent);

/* Fails, with the reason and the remedy, unless every kernel that is meant for the device has an
 * image for it. */
bool coverage_check(const report *of, const kiln_platform *platform);

/* Whether any image is from the device's vendor. */
bool coverage_has_vendor(const report *of, const kiln_platform *platform);

/* ---- as_text.c, as_json.c, as_html.c ---- */

typedef enum {
    DETAIL_NAMES,   /* the kernels have not been measured */
    DETAIL_FITTING, /* a summary for a crowded report, and everything for any other */
    DETAIL_KERNELS, /* only the kernels of a crowded report */
    DETAIL_ALL
} report_detail;

void report_as_text(buffer *out, reports packs, report_detail detail);
void report_as_json(buffer *out, reports packs);
void report_as_html(buffer *out, reports packs, const char *title);

#endif
