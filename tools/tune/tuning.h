/* The tuning file, which `kiln tune` writes and a build reads. docs/variants.md is the reference.
 */
#ifndef EMBED_TUNING_H
#define EMBED_TUNING_H

#include "library.h"

#define TUNING_VERSION 1
#define TUNING_MAX_RANK 16

typedef struct {
    const char *keys;
    const char *rejection;       /* why it cannot be used, or NULL */
    double microseconds, spread; /* the median; the interquartile range, in percent of it */
} tuning_result;

typedef struct {
    dimensions shape;
    VEC(tuning_result) results;
} tuning_shape;

typedef struct {
    const char *keys, *fingerprint; /* of the image that the device ran */
} tuning_variant;

typedef VEC(tuning_variant) tuning_variants;

/* One kernel on one kind of device. */
typedef struct {
    const char *architecture, *device, *kernel;
    bool cold;
    tuning_variants variants;
    VEC(tuning_shape) shapes;
} tuning_section;

typedef struct {
    const char *library;
    VEC(tuning_section *) sections;
} tuning;

/* `text` must be followed by a NUL. */
bool tuning_parse(const char *path, span text, tuning *out);

/* Sorts first, so that a result's place does not depend on when it was measured. */
span tuning_write(tuning *all);

/* "1024x1024x64". Commas will do too. */
bool tuning_parse_shape(const char *text, dimensions *out);
const char *tuning_shape_text(dimensions shape);

const tuning_variant *tuning_variant_of(tuning_variants list, const char *keys);
const tuning_result *tuning_result_of(const tuning_shape *shape, const char *keys);

/* tuning_apply.c: adds a file's winners to a resolved library. What no longer fits the library's
 * variants goes to `stale`, a line each. */
bool library_apply_tuning(library *lib, const char *path, strings *stale);

/* Drops the modules of tuned sources that hold no winner and no kernel's default. */
void library_prune(library *lib);

#endif
