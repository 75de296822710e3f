/* <name>.variants and <name>.variants_exclude: which combinations are built, and for which targets.
 */
#ifndef BUILD_VARIANTS_H
#define BUILD_VARIANTS_H

#include "settings.h"

typedef struct {
    strings pairs;   /* KEY=value, in the order of the axes */
    bool *built_for; /* by the settings' targets */
} build_variant;

typedef VEC(build_variant) build_variants;

/* In the order of the product, with the last axis changing fastest. None if there are no axes. */
bool variants_parse(const settings *from, build_variants *out);

/* "@TILE-64@STAGES-2", which Make can have in a file name, and back. A NULL label has no pairs. */
const char *variant_label(strings pairs);
strings variant_of_label(const char *label);

#endif
